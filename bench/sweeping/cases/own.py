"""The subcommands of `drover` for jobs, and for the cluster as a whole."""

from sweeping.case import Case, Many, Table, Work
from sweeping.cases import slurm

NOTHING = Work.NOTHING
TOKEN = "drover portal token $fresh"

TABLE = Table("drover", "busy", [
    Case("drover submit --id $slurm_script", Work.LINES, r"\d+", after=("scancel $it",)),
    Case("drover submit --follow -p live -t 5m echo ran", NOTHING, "ran"),
    Case("drover jobs", Work.JOBS, Many("$jobs")),
    Case("drover jobs --json", Work.JOBS, Many("$jobs", '"state"')),
    Case("drover jobs --all --csv --since 30d", Work.HISTORY, Many("$jobs")),
    Case("drover jobs $waiting", NOTHING, "last"),
    Case("drover logs $running", Work.LINES, Many("$script_lines")),
    Case("drover logs -n 5 $running", NOTHING, Many("5")),
    Case("drover why $waiting", Work.JOBS, "gate", most_ms=1000),
    Case("drover why $ended", NOTHING, "succeeded"),
    Case("drover wait $ended", NOTHING, r"\A\Z"),
    Case("drover cancel $spare", NOTHING, "CANCELLED", check=slurm.SPARE),
    Case("drover nodes", Work.NODES, "idle"),
    Case("drover nodes --each", Work.NODES, Many("$nodes")),
    Case("drover nodes c7", NOTHING, "c7"),
    Case("drover top", Work.JOBS, "gatekeeper"),
    Case("drover pools --json", NOTHING, r"\[\s*\]"),
    Case("drover reload $site", Work.JOBS, "(?i)in force"),
    Case("drover doctor --json", Work.NODES, "daemons"),
    Case("drover describe", Work.NODES, "condo1"),
    Case("drover app list", NOTHING, "jupyter"),
    Case("drover audit", NOTHING, "$fresh",
         before=("drover inventory set c1 --note $fresh --reason $fresh",)),
    Case("drover audit --all --json", Work.NODES, "inventory"),
    Case("drover notices send -u root $fresh text", NOTHING, "$fresh", check="drover notices list"),
    Case("drover notices list", NOTHING, "$fresh",
         before=("drover notices send -u root $fresh text",)),
    Case(TOKEN, NOTHING, "$fresh", check="drover portal list"),
    Case("drover portal list", NOTHING, "$fresh", before=(TOKEN,)),
    Case("drover portal revoke $it", NOTHING, r"\A(?![\s\S]*$fresh )", check="drover portal list",
         before=('POST tokens {"name": "$fresh"}',)),
    Case("drover sim --trace $folder/cluster --site $site --json", Work.HISTORY, '"jobs": ?[1-9]'),
    Case("drover store backup $fresh", Work.STORE, r"\d", check="drover store verify $fresh",
         after=("rm $fresh",)),
    Case("drover store verify $backup", Work.STORE, r"\d"),
    Case("drover store restore $backup --dir $spare_folder", Work.STORE, "(?i)restored"),
])
