/* delegated.c - the routes that a command serves. */
#include "api/resources/delegate.h"
#include "api/tables.h"

#define REASON " --reason={reason}"
#define PERIOD " --since={since} --until={until}"
#define ARCHIVE PERIOD " --last={limit} --below={cursor} --json"
#define WINDOW \
    " --start={start} --end={end} --duration={duration_s}s --nodes={nodes} --repeat={repeat}" \
    " --time-zone={time_zone} --running={running_jobs}" REASON
#define ADVISORY \
    " --severity={severity} --nodes={nodes} --model={model} --summary={summary} " \
    "--fix={fix}" REASON
#define ASSET " --component={component} --dry-run{dry_run}" REASON
#define RESERVATION \
    " StartTime={start} EndTime={end} Duration=0:{duration_s} Nodes={nodes} NodeCnt={node_count}" \
    " CoreCnt={core_count} PartitionName={partition} Features={features} TimeZone={time_zone}" \
    " Users={users} Groups={groups} Accounts={accounts} Flags={flags}"
#define PURGE " --json --user={user} -- {filesystem} {path}"

const struct api_handler api_delegated_handlers[] = {
    {"explain_job", delegate_object, DELEGATE("drover why --json -- {job}")},
    {"lint_script", delegate_object,
     DELEGATE("drover lint --json --dialect={dialect} -", "script")},
    {"set_crontab", delegate_change, DELEGATE("scrontab -", "text")},
    {"remove_crontab", delegate_change, DELEGATE("scrontab --remove")},

    {"create_reservation", delegate_creation,
     DELEGATE("scontrol create reservation ReservationName={name}" RESERVATION)},
    {"update_reservation", delegate_change,
     DELEGATE("scontrol update ReservationName={reservation}" RESERVATION)},
    {"delete_reservation", delegate_change,
     DELEGATE("scontrol delete ReservationName={reservation}")},
    {"list_pools", delegate_list, DELEGATE("drover pools --json")},
    {"reload_site", delegate_change, DELEGATE("drover reload")},

    {"list_condos", delegate_list, DELEGATE("drover condo list --json")},
    {"list_condo_members", delegate_list, DELEGATE("drover condo members --json -- {condo}")},
    {"add_condo_members", delegate_change,
     DELEGATE("drover condo members -- {condo} add {users...}")},
    {"remove_condo_member", delegate_change,
     DELEGATE("drover condo members -- {condo} remove {user}")},
    {"get_condo_report", delegate_list,
     DELEGATE("drover condo report --json --period={period} --by={by}" PERIOD " -- {condo}")},

    {"list_maintenance", delegate_list, DELEGATE("drover maintenance list --json")},
    {"add_maintenance", delegate_creation, DELEGATE("drover maintenance add" WINDOW " -- {name}")},
    {"change_maintenance", delegate_change,
     DELEGATE("drover maintenance change" WINDOW " -- {window}")},
    {"end_maintenance", delegate_change, DELEGATE("drover maintenance end" REASON " -- {window}")},

    {"list_reboots", delegate_list, DELEGATE("drover reboot list --json")},
    {"start_reboots", delegate_change,
     DELEGATE("drover reboot start --at-once={at_once} --drain={drain} --then={then}" REASON
              " -- {nodes}")},
    {"cancel_reboots", delegate_change, DELEGATE("drover reboot cancel" REASON " -- {node}")},

    {"list_advisories", delegate_list, DELEGATE("drover advisory list --json --all{all}")},
    {"add_advisory", delegate_creation, DELEGATE("drover advisory add" ADVISORY " -- {name}")},
    {"update_advisory", delegate_change,
     DELEGATE("drover advisory update" ADVISORY " -- {advisory}")},
    {"exempt_from_advisory", delegate_change,
     DELEGATE("drover advisory exempt" REASON " -- {advisory} {nodes}")},
    {"reopen_advisory", delegate_change,
     DELEGATE("drover advisory reopen" REASON " -- {advisory}")},
    {"power_off_for_advisory", delegate_change,
     DELEGATE("drover advisory power-off" REASON " -- {advisory}")},
    {"list_drift", delegate_list, DELEGATE("drover drift --json --all{all} -- {nodes}")},

    {"list_inventory", delegate_list,
     DELEGATE("drover inventory list --json --owner={owner} --model={model} --status={status}"
              " --ending={ending} --short{short} --nodes-only{nodes_only} -- {nodes}")},
    {"set_inventory", delegate_change,
     DELEGATE("drover inventory set --model={model} --serial={serial} --vendor={vendor}"
              " --owner={owner} --purchased={purchased} --warranty-ends={warranty_ends}"
              " --retires={retires} --note={note} --drop-extensions{drop_extensions}"
              " --force{force}" ASSET " -- {node}")},
    {"extend_warranty", delegate_change,
     DELEGATE("drover inventory extend --until={until} --by={by} --reference={reference}" ASSET
              " -- {node}")},
    {"remove_component", delegate_change, DELEGATE("drover inventory remove" ASSET " -- {node}")},
    {"export_inventory", delegate_csv, DELEGATE("drover inventory export -- {nodes}")},
    {"import_inventory", delegate_change,
     DELEGATE("drover inventory import --column={columns...} --date-order={date_order}"
              " --skip-unknown{skip_unknown} --force{force} --dry-run{dry_run}" REASON " -",
              "csv")},

    {"list_repairs", delegate_list, DELEGATE("drover repair list --json --all{all} -- {nodes}")},
    {"open_repair", delegate_creation,
     DELEGATE("drover repair open --component={component} --ticket={ticket} --drain{drain}" REASON
              " -- {node} {problem}")},
    {"update_repair", delegate_change,
     DELEGATE("drover repair update --problem={problem} --ticket={ticket}" REASON " -- {repair}")},
    {"close_repair", delegate_change,
     DELEGATE("drover repair close --resume{resume}" REASON " -- {repair} {resolution}")},

    {"list_audit", delegate_archive,
     DELEGATE("drover audit --user={user} --action={action} --target={target}" ARCHIVE)},
    {"list_notices", delegate_archive,
     DELEGATE("drover notices list --topic={topic} --user={user} --everyone{everyone}" ARCHIVE)},
    {"send_notice", delegate_change,
     DELEGATE("drover notices send --user={users} --condo={condos} --topic={topic}"
              " --administrators{administrators}" REASON " -- {subject} -",
              "text")},

    {"list_filesystems", delegate_list, DELEGATE("drover fs list --json --node={node}")},
    {"list_quota", delegate_list,
     DELEGATE("drover quota --json --user={user} --all{all} -- {filesystem}")},
    {"recount_quota", delegate_list, DELEGATE("drover quota --json --recount -- {filesystem}")},
    {"list_due", delegate_list, DELEGATE("drover fs due" PURGE)},
    {"sum_up_due", delegate_list, DELEGATE("drover fs due --summary" PURGE)},
    {"list_quarantine", delegate_list, DELEGATE("drover fs quarantine" PURGE)},
    {"sum_up_quarantine", delegate_list, DELEGATE("drover fs quarantine --summary" PURGE)},
    {"restore_from_quarantine", delegate_change,
     DELEGATE("drover fs restore --to={to} --user={user} -- {paths...}")},
    {"list_exemptions", delegate_list, DELEGATE("drover fs exemptions --json -- {filesystem}")},
    {"list_backup_versions", delegate_list,
     DELEGATE("drover fs backups --json --versions -- {path}")},
    {"list_backup_files", delegate_list,
     DELEGATE("drover fs backups --json --from={from} -- {path}")},
    {"recover_from_backup", delegate_change,
     DELEGATE("drover fs recover --from={from} --to={to} --overwrite{overwrite} -- {path}")},
    {"list_storage_runs", delegate_list, DELEGATE("drover fs schedule --json -- {filesystem}")},
    {0},
};
