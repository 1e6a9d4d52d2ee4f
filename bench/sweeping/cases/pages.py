"""The portal's pages. A page's answer is the text that it must show, as a JavaScript pattern."""

from sweeping.case import Case, Table, Work
from sweeping.cases import fleet

NOTHING = Work.NOTHING

TABLE = Table("pages", "busy", [
    Case("PAGE /", NOTHING, r"sweep\d|last"),
    # The newest job, with the column of users that only everyone's jobs have.
    Case("PAGE /jobs?whose=all", NOTHING, r"\bspare\s+$spare\s+Waiting\s+root\b"),
    Case("PAGE /jobs/$waiting", Work.JOBS, "gate"),
    Case("PAGE /submit", Work.CONDOS, "Partition"),
    Case("PAGE /history", NOTHING, "Completed", before=("echo $ended",)),
    Case("PAGE /apps", NOTHING, "Jupyter"),
    Case("PAGE /apps/jupyter", Work.CONDOS, "Jupyter"),
    Case("PAGE /nodes", Work.NODES, r"Idle\s+[1-9]"),
    Case("PAGE /utilisation", NOTHING, "CPU"),
    Case("PAGE /condos", Work.CONDOS, "condo1"),
    Case("PAGE /condos/condo1", Work.HISTORY, "condo1"),
    Case("PAGE /maintenance", Work.NODES, "$fresh", before=(fleet.WINDOW,),
         after=(fleet.END_WINDOW,)),
    Case("PAGE /status", Work.NODES, "(?:n|N)odes"),
    Case("PAGE /about", Work.NODES, "condo1"),
    Case("PAGE /inventory", Work.NODES, r"c\[?\d"),
    Case("PAGE /repairs", NOTHING, "$fresh", before=(fleet.REPAIR,), after=(fleet.CLOSE,)),
    Case("PAGE /advisories", Work.NODES, "$fresh", before=(fleet.ADVISE,), after=(fleet.FIX,)),
    Case("PAGE /drift", Work.NODES, "(?:k|K)ernel"),
    Case("PAGE /audit", NOTHING, "root"),
    Case("PAGE /tokens", NOTHING, "$fresh", before=("drover portal token $fresh",)),
    Case("PAGE /reference", NOTHING, "/jobs"),
])

STORAGE_TABLE = Table("pages", "storage", [
    Case("PAGE /files?path=$tree/flat", Work.FILES, "part0.dat"),
    Case("PAGE /files/view?path=$slurm_script", Work.LINES, "slurm.sh"),
    Case("PAGE /files/restore?path=$purged_tree", Work.FILES, r"part\d+.dat"),
])
