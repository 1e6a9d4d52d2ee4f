/* tables.h - every table of handlers that run as the user. */
#ifndef API_TABLES_H
#define API_TABLES_H

#include "api/handler.h"

/* Each NAME is `const struct api_handler NAME[]`, in a file that includes this one. */
/* clang-format off */
#define API_TABLES(TABLE) \
    TABLE(api_app_handlers) \
    TABLE(api_file_archive_handlers) \
    TABLE(api_file_change_handlers) \
    TABLE(api_file_download_handlers) \
    TABLE(api_file_list_handlers) \
    TABLE(api_file_text_handlers) \
    TABLE(api_file_upload_handlers) \
    TABLE(api_terminal_handlers) \
    TABLE(api_token_handlers) \
    TABLE(api_me_handlers) \
    TABLE(api_output_handlers) \
    TABLE(api_series_handlers) \
    TABLE(api_submit_handlers) \
    TABLE(api_job_list_handlers) \
    TABLE(api_job_handlers) \
    TABLE(api_job_action_handlers) \
    TABLE(api_node_handlers) \
    TABLE(api_cluster_handlers) \
    TABLE(api_account_handlers) \
    TABLE(api_account_change_handlers) \
    TABLE(api_entitlement_handlers) \
    TABLE(api_usage_handlers) \
    TABLE(api_delegated_handlers) \
    /* the end */
/* clang-format on */

#define API_DECLARE_TABLE(name) extern const struct api_handler name[];
API_TABLES(API_DECLARE_TABLE)

#endif
