"""The subcommands of `drover` for the hardware, its owners and its upkeep."""

from sweeping.case import Case, Many, Table, Work

NOTHING = Work.NOTHING
WINDOW = "drover maintenance add $fresh --start=$next_year --duration=8h --reason=sweep"
END_WINDOW = "drover maintenance end $fresh"
ADVISE = "drover advisory add $fresh --severity=high --nodes=$all_nodes --summary=sweep"
SHUT = "drover advisory add $fresh --severity=critical --nodes=c9 --summary=sweep"
FIX = "drover advisory fix $fresh patched"
ADVISORIES = "drover advisory list"
REBOOT = "drover reboot start $busy_node --reason=sweep"
CALL_OFF = "drover reboot cancel $busy_node"
REPAIR = 'POST repairs {"node": "c7", "problem": "$fresh"}'
CLOSE = "drover repair close $it mended"
ONE_NODE = "drover inventory list c7"

TABLE = Table("fleet", "busy", [
    Case("drover condo list", Work.NODES, Many("$condos")),
    Case("drover condo members condo1", NOTHING, "u5"),
    Case("drover condo members condo1 add daemon", NOTHING, "daemon",
         check="drover condo members condo1",
         after=("drover condo members condo1 remove daemon",)),
    Case("drover condo report", Work.HISTORY, Many("$condos")),
    Case("drover condo report --since 720d --by month --csv", Work.HISTORY, Many("$condos")),
    Case("drover condo report condo1 --since 720d", Work.HISTORY, "condo1"),
    Case(WINDOW, Work.NODES, "$fresh", after=(END_WINDOW,)),
    Case("drover maintenance list", Work.NODES, "$fresh", before=(WINDOW,), after=(END_WINDOW,)),
    Case("drover maintenance change $fresh --reason=other", Work.NODES, "other",
         check="drover maintenance list", before=(WINDOW,), after=(END_WINDOW,)),
    Case(END_WINDOW, Work.NODES, r"\A(?![\s\S]*$fresh )", check="drover maintenance list",
         before=(WINDOW,)),
    Case(REBOOT, NOTHING, "$busy_node", check="drover reboot list", after=(CALL_OFF,)),
    Case("drover reboot list", NOTHING, "$busy_node", before=(REBOOT,), after=(CALL_OFF,)),
    Case(CALL_OFF, NOTHING, r"\[\s*\]", check="drover reboot list --json", before=(REBOOT,)),
    Case(ADVISE, Work.NODES, "$fresh", check=ADVISORIES, after=(FIX,)),
    Case(ADVISORIES, Work.NODES, "$fresh", before=(ADVISE,), after=(FIX,)),
    Case("drover advisory update $fresh --summary=other", Work.NODES, "other", check=ADVISORIES,
         before=(ADVISE,), after=(FIX,)),
    Case(FIX, Work.NODES, r"\A(?![\s\S]*$fresh )", check=ADVISORIES, before=(ADVISE,)),
    Case("drover advisory reopen $fresh", Work.NODES, "$fresh", check=ADVISORIES,
         before=(ADVISE, FIX), after=(FIX,)),
    Case("drover advisory exempt $fresh c9 --reason=sweep", Work.NODES, "c9", check=ADVISORIES,
         before=(ADVISE,), after=(FIX,)),
    Case("drover advisory power-off $fresh", Work.NODES, "$fresh", check=ADVISORIES,
         before=(SHUT,), after=(FIX,)),
    Case("drover drift", Work.NODES, "kernel"),
    Case("drover inventory list", Work.NODES, "R[1-9]40"),
    Case("drover inventory list --json", Work.NODES, Many("$nodes", '"serial"')),
    Case(ONE_NODE, NOTHING, "c7"),
    Case("drover inventory export", Work.NODES, Many("$nodes")),
    Case("drover inventory import $changed_hardware", Work.NODES, r"x\d",
         check=f"{ONE_NODE} --json"),
    Case("drover inventory set c7 --model $fresh", NOTHING, "$fresh", check=ONE_NODE),
    Case("drover inventory set $all_nodes --note $fresh", Work.NODES, "$fresh",
         check=f"{ONE_NODE} --json"),
    Case("drover inventory extend $all_nodes --by 1y --reference $fresh", Work.NODES, "c"),
    Case("drover inventory remove $all_nodes --component disk0", Work.NODES,
         r"\A(?![\s\S]*disk0)", check=ONE_NODE,
         before=("drover inventory set $all_nodes --component disk0 --model D1",)),
    Case("drover repair open c7 $fresh", NOTHING, "$fresh", check="drover repair list"),
    Case("drover repair list", NOTHING, "$fresh", before=(REPAIR,), after=(CLOSE,)),
    Case("drover repair update $it --ticket T$fresh", NOTHING, "T$fresh",
         check="drover repair list", before=(REPAIR,), after=(CLOSE,)),
    Case(CLOSE, NOTHING, r"\A(?![\s\S]*$fresh\b)", check="drover repair list", before=(REPAIR,)),
])
