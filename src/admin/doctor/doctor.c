/* doctor.c - `drover doctor`: gathering a chart, judging it, and printing the findings. */
#include "admin/commands.h"
#include "admin/doctor/checks.h"
#include "admin/doctor/inquiries.h"
#include "base/duration.h"
#include "base/say.h"
#include "sheet/sheet.h"

enum {
    USUAL_TIMEOUT_S = 15,
    LONGEST_TIMEOUT_S = 3600,
};

static const char *const verdicts[] = {"ok", "skipped", "warning", "problem"};

static void list_nodes(struct sheet *sheet, const struct finding *finding)
{
    AUTO_BUF struct buf nodes = {0};
    finding_add_nodes(finding, &nodes);
    sheet_text(sheet, nodes.data);
}

#define CELL(name, statement) SHEET_CELL(name, struct finding, statement)

CELL(add_check, sheet_text(sheet, row->check))
CELL(add_result, sheet_text(sheet, verdicts[row->verdict]))
CELL(add_nodes, list_nodes(sheet, row))
CELL(add_finding, sheet_text(sheet, row->text))
CELL(add_fix, sheet_text(sheet, row->fix))

static const struct sheet_column columns[] = {
    {"check", NULL, add_check},     {"result", NULL, add_result}, {"nodes", NULL, add_nodes},
    {"finding", NULL, add_finding}, {"fix", NULL, add_fix},
};

static void print_json(const struct findings *findings)
{
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    for (size_t i = 0; i < findings->count; i++)
        sheet_add_row(&sheet, findings->items[i]);
    sheet_print(&sheet, SHEET_JSON, stdout);
}

static void print_text(const Chart *chart, const struct findings *findings)
{
    if (chart->examination && chart->examination->is_whole)
        say("Checked the cluster %s, from %s.", chart->health->cluster, chart->host);
    else
        say("Checked %s alone.%s", chart->host,
            chart->examination ? " An administrator on the head or a login node gets every node."
                               : "");
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->items[i];
        AUTO_BUF struct buf nodes = {0};
        finding_add_nodes(finding, &nodes);
        if (!finding->text) {
            say("%-7s  %s", verdicts[finding->verdict], finding->check);
            continue;
        }
        say("%-7s  %-12s  %s%s%s", verdicts[finding->verdict], finding->check, buf_text(&nodes),
            nodes.len ? ": " : "", finding->text);
        say("%21s  %s", "fix:", finding->fix);
    }
}

enum err_code doctor_run(const struct arguments *arguments, struct err *err)
{
    int64_t timeout_s = USUAL_TIMEOUT_S;
    if (arguments->timeout && duration_parse(arguments->timeout, &timeout_s, err))
        return err_prefix(err, "--timeout");
    if (timeout_s < 1 || timeout_s > LONGEST_TIMEOUT_S)
        return err_set(err, ERR_INVALID, "--timeout must be from 1s to 1h");
    AUTO_ARENA struct arena arena = {0};
    Chart *chart = NULL;
    TRY(inquiries_make(arguments->folder, (int)timeout_s * 1000, &arena, &chart, err));
    AUTO_FINDINGS struct findings findings = {0};
    checks_run(chart, &findings);
    if (arguments->json)
        print_json(&findings);
    else
        print_text(chart, &findings);
    if (fflush(stdout) || ferror(stdout))
        return err_sys(err, "cannot write");
    size_t problems = 0;
    for (size_t i = 0; i < findings.count; i++)
        problems += findings.items[i]->verdict == VERDICT_PROBLEM;
    return problems
               ? err_set(err, ERR_NODE_STATE, "found %zu problem%s", problems, PLURAL(problems))
               : ERR_NONE;
}
