"""The REST routes of a busy cluster. A page of a listing should cost the same at any size."""

from sweeping.case import Case, Many, Table, Work
from sweeping.cases import fleet, slurm

NOTHING = Work.NOTHING
WHY = '{"reason": "sweep"}'
CRONTAB = 'PUT crontab {"text": "@yearly true\\n"}'

JOBS_TABLE = Table("rest", "busy", [
    Case("GET jobs?limit=100", NOTHING, Many("100", '"state"')),
    Case("GET jobs?limit=100&sort=name", NOTHING, Many("100", '"state"')),
    Case("GET jobs?state=running", NOTHING, "gatekeeper"),
    Case("GET jobs?search=sweep7&limit=100", Work.JOBS, "sweep7"),
    Case('POST jobs {"script": $script_json}', Work.LINES, '"id"', after=("scancel $it",)),
    Case('POST forecasts {"command": "true", "partition": "live"}', Work.JOBS, "start"),
    Case('POST lint {"script": $script_json}', Work.LINES, '"sound": ?true'),
    Case("GET history?limit=100&since=$long_ago", NOTHING, Many("100", '"state"')),
    Case("GET history?limit=100&since=$long_ago&user=$past_user", NOTHING, '"state"'),
    Case("GET jobs/$waiting", NOTHING, "last"),
    Case("GET jobs/$waiting/why", Work.JOBS, "gate", most_ms=1000),
    Case("GET jobs/$waiting/script", NOTHING, "true"),
    Case("GET jobs/$ended/wait", NOTHING, '"ended":true'),
    Case("GET jobs/$running/output?lines=100", NOTHING, r"\d0"),
    Case("GET jobs/$running/output/events?lines=100", NOTHING, "event:"),
    Case("GET jobs/$running/series", NOTHING, "cpu"),
    Case('PATCH jobs/$spare {"name": "other"}', NOTHING, "other", check=slurm.SPARE),
    Case("POST jobs/$spare/cancel {}", NOTHING, "CANCELLED", check=slurm.SPARE),
    Case("POST jobs/$spare/hold {}", NOTHING, "JobHeld", check=slurm.SPARE),
    Case("POST jobs/$spare/release {}", NOTHING, "Priority=[1-9]", check=slurm.SPARE,
         before=("scontrol hold $spare",)),
    Case("POST jobs/$spare_running/requeue {}", NOTHING, "^1", check=slurm.RESTARTS),
    Case("POST jobs/$spare_running/suspend {}", NOTHING, "SUSPENDED", check=slurm.SPARE_RUNNING),
    Case("POST jobs/$spare_running/resume {}", NOTHING, "RUNNING", check=slurm.SPARE_RUNNING,
         before=("scontrol suspend $spare_running",)),
    Case('POST jobs/$spare_running/signal {"signal": "USR1"}', NOTHING, '"count":1'),
    Case('POST jobs/$spare_running/notify {"message": "hello"}', NOTHING, '"count":1'),
    Case('POST job-actions {"action": "cancel", "name": "spare"}', Work.JOBS, "CANCELLED",
         check=slurm.SPARE, before=(slurm.SPARE,)),
    Case("GET priorities?limit=100", NOTHING, Many("100", '"priority"')),
    Case(CRONTAB, NOTHING, "@yearly", check="GET crontab", after=("DELETE crontab",)),
    Case("GET crontab", NOTHING, "@yearly", before=(CRONTAB,), after=("DELETE crontab",)),
    Case("DELETE crontab", NOTHING, r"\A(?!.*@yearly)", check="GET crontab", before=(CRONTAB,)),
    Case("GET events", NOTHING, "event:"),
    Case("GET apps", NOTHING, "jupyter"),
    Case("GET app-sessions", NOTHING, "items"),
])

ACCOUNT = 'POST accounts {"name": "$fresh"}'
NO_ACCOUNT = "DELETE accounts/$fresh"
MEMBER = 'POST accounts/$fresh/members {"name": "daemon"}'
NO_MEMBER = "DELETE accounts/$fresh/members/daemon"
MEMBERS = "sacctmgr -nP list association account=$fresh"
QOS = 'POST qos {"name": "$fresh"}'
NO_QOS = "DELETE qos/$fresh"
RESUME = f"POST nodes/c7/resume {WHY}"
DRAIN = f"POST nodes/c7/drain {WHY}"
NODE = "scontrol show node c7"
TOKEN = 'POST tokens {"name": "$fresh"}'
GONE = r'\A(?![\s\S]*"$fresh")'

SITE_TABLE = Table("rest", "busy", [
    Case("GET about", Work.NODES, "condo1"),
    Case("GET openapi.json", NOTHING, "paths"),
    Case("GET me", NOTHING, "root"),
    Case("GET session", NOTHING, "password"),
    Case("GET health", NOTHING, "ok|true"),
    Case("GET status", Work.NODES, "sweep"),
    Case("GET metrics", Work.NODES, "drover_"),
    Case("GET trends", NOTHING, r"\["),
    Case("GET statistics", NOTHING, "submitted"),
    Case("DELETE statistics", NOTHING, "submitted: +0", check="sdiag"),
    Case("GET entitlements", Work.CONDOS, "main"),
    Case("GET accounts?limit=10", NOTHING, Many("10", '"name"')),
    Case("GET users?limit=10", NOTHING, Many("10", '"name"')),
    Case("GET qos", NOTHING, "normal"),
    Case("GET shares?limit=10000", Work.ACCOUNTS, Many("$accounts", '"account"')),
    Case("GET shares?mine=true", NOTHING, "a3"),
    Case("GET usage?since=$long_ago&by=account", Work.HISTORY, "a1"),
    Case(ACCOUNT, NOTHING, "$fresh", check=MEMBERS, after=(NO_ACCOUNT,)),
    Case('PATCH accounts/$fresh {"share": 77}', NOTHING, r"\|77\|", check=MEMBERS,
         before=(ACCOUNT,), after=(NO_ACCOUNT,)),
    Case(NO_ACCOUNT, NOTHING, r"\A\Z", check=MEMBERS, before=(ACCOUNT,)),
    Case(MEMBER, NOTHING, "daemon", check=MEMBERS, before=(ACCOUNT,),
         after=(NO_MEMBER, NO_ACCOUNT)),
    Case('PATCH accounts/$fresh/members/daemon {"share": 77}', NOTHING, r"\|77\|", check=MEMBERS,
         before=(ACCOUNT, MEMBER), after=(NO_MEMBER, NO_ACCOUNT)),
    Case(NO_MEMBER, NOTHING, r"\A(?![\s\S]*daemon)", check=MEMBERS, before=(ACCOUNT, MEMBER),
         after=(NO_ACCOUNT,)),
    Case('PATCH users/daemon {"default_account": "$fresh"}', NOTHING, "$fresh",
         check="sacctmgr list user daemon", before=(ACCOUNT, MEMBER),
         after=("DELETE users/daemon", NO_ACCOUNT)),
    Case("DELETE users/daemon", NOTHING, r"\A(?![\s\S]*daemon)", check=MEMBERS,
         before=(ACCOUNT, MEMBER), after=(NO_ACCOUNT,)),
    Case(QOS, NOTHING, "$fresh", check="GET qos", after=(NO_QOS,)),
    Case('PATCH qos/$fresh {"priority": 77}', NOTHING, "77", check="GET qos", before=(QOS,),
         after=(NO_QOS,)),
    Case(NO_QOS, NOTHING, GONE, check="GET qos", before=(QOS,)),
    Case("GET nodes?limit=20", NOTHING, Many("20", '"name"')),
    Case("GET nodes?limit=10000", Work.NODES, Many("$nodes", '"name"')),
    Case("GET node-map", Work.NODES, "rack0"),
    Case("GET nodes/c7", NOTHING, "c7"),
    Case(DRAIN, NOTHING, "DRAIN", check=NODE, after=(RESUME,)),
    Case('PATCH nodes/c7 {"reason": "other"}', NOTHING, "other", check=NODE, before=(DRAIN,),
         after=(RESUME,)),
    Case("POST nodes/c7/undrain {}", NOTHING, "State=IDLE ", check=NODE, before=(DRAIN,)),
    Case(f"POST nodes/c7/down {WHY}", NOTHING, "DOWN", check=NODE, after=(RESUME,)),
    Case(RESUME, NOTHING, "State=IDLE ", check=NODE, before=(DRAIN,)),
    Case("GET partitions", Work.NODES, "guest"),
    Case("GET licences", NOTHING, "gate"),
    Case("GET pools", NOTHING, "items"),
    Case("GET reservations", Work.RESERVATIONS, Many("$reservations", '"name"')),
    Case('POST reservations {"name": "$fresh", "start": "$next_year", "duration_s": 3600, '
         '"nodes": "c[1-4]", "users": ["root"]}', NOTHING, "$fresh", after=(slurm.UNRESERVE,)),
    Case('PATCH reservations/$fresh {"duration_s": 7200}', NOTHING, "Duration=02:00",
         check="scontrol show reservation $fresh", before=(slurm.RESERVE,),
         after=(slurm.UNRESERVE,)),
    Case("DELETE reservations/$fresh", NOTHING, GONE, check="GET reservations",
         before=(slurm.RESERVE,)),
    Case("POST reload {}", Work.JOBS, "UP", check="scontrol ping"),
    Case(TOKEN, NOTHING, "$fresh"),
    Case("GET tokens", NOTHING, "$fresh", before=(TOKEN,)),
    Case("DELETE tokens/$it", NOTHING, GONE, check="GET tokens", before=(TOKEN,)),
])

JOIN = 'POST condos/condo1/members {"users": ["daemon"]}'
LEAVE = "DELETE condos/condo1/members/daemon"
NOTICE = 'POST notices {"subject": "$fresh", "users": ["root"]}'

FLEET_TABLE = Table("rest", "busy", [
    Case("GET condos", Work.NODES, Many("$condos", '"name"')),
    Case("GET condos/condo1/members", NOTHING, "u5"),
    Case(JOIN, NOTHING, "daemon", check="GET condos/condo1/members", after=(LEAVE,)),
    Case(LEAVE, NOTHING, r"\A(?!.*daemon)", check="GET condos/condo1/members", before=(JOIN,)),
    Case("GET condo-report", Work.HISTORY, "condo1"),
    Case("GET maintenance", Work.NODES, "$fresh", before=(fleet.WINDOW,),
         after=(fleet.END_WINDOW,)),
    Case('POST maintenance {"name": "$fresh", "start": "$next_year", "duration_s": 3600, '
         '"reason": "sweep"}', Work.NODES, "$fresh", after=(fleet.END_WINDOW,)),
    Case('PATCH maintenance/$fresh {"reason": "other"}', Work.NODES, "other",
         check="GET maintenance", before=(fleet.WINDOW,), after=(fleet.END_WINDOW,)),
    Case("DELETE maintenance/$fresh", Work.NODES, GONE, check="GET maintenance",
         before=(fleet.WINDOW,)),
    Case("GET reboots", NOTHING, "$busy_node", before=(fleet.REBOOT,), after=(fleet.CALL_OFF,)),
    Case('POST reboots {"nodes": "$busy_node"}', NOTHING, "$busy_node", check="GET reboots",
         after=(fleet.CALL_OFF,)),
    Case("DELETE reboots/$busy_node", NOTHING, r"\[\s*\]", check="GET reboots",
         before=(fleet.REBOOT,)),
    Case("GET advisories", Work.NODES, "$fresh", before=(fleet.ADVISE,), after=(fleet.FIX,)),
    Case('POST advisories {"name": "$fresh", "severity": "high", "nodes": "$all_nodes"}',
         Work.NODES, "$fresh", check="GET advisories", after=(fleet.FIX,)),
    Case('PATCH advisories/$fresh {"summary": "other"}', Work.NODES, "other",
         check="GET advisories", before=(fleet.ADVISE,), after=(fleet.FIX,)),
    Case('POST advisories/$fresh/exempt {"nodes": "c9", "reason": "sweep"}', Work.NODES, "c9",
         check="GET advisories", before=(fleet.ADVISE,), after=(fleet.FIX,)),
    Case("POST advisories/$fresh/reopen {}", Work.NODES, "$fresh", check="GET advisories",
         before=(fleet.ADVISE, fleet.FIX), after=(fleet.FIX,)),
    Case("POST advisories/$fresh/power-off {}", Work.NODES, "$fresh", check="GET advisories",
         before=(fleet.SHUT,), after=(fleet.FIX,)),
    Case("GET drift", Work.NODES, "kernel"),
    Case("GET inventory?limit=20", NOTHING, Many("20", '"serial"')),
    Case("GET inventory?limit=10000", Work.NODES, Many("$nodes", '"serial"')),
    Case('PATCH inventory/c7 {"model": "$fresh"}', NOTHING, "$fresh", check=fleet.ONE_NODE),
    Case('POST inventory/c7/extensions {"by": "1y", "reference": "$fresh"}', NOTHING, "$fresh",
         check="GET inventory?nodes=c7"),
    Case("DELETE inventory/c7/components/disk0", NOTHING, r"\A(?![\s\S]*disk0)",
         check=fleet.ONE_NODE, before=("drover inventory set c7 --component disk0 --model D1",)),
    Case("GET inventory-sheet", Work.NODES, Many("$nodes", r"c\d+,")),
    Case('POST inventory-sheet {"csv": $hardware_json, "force": true}', Work.NODES, r'"x\d',
         check="GET inventory?nodes=c7"),
    Case("GET repairs", NOTHING, "$fresh", before=(fleet.REPAIR,), after=(fleet.CLOSE,)),
    Case(fleet.REPAIR, NOTHING, "$fresh", check="GET repairs", after=(fleet.CLOSE,)),
    Case('PATCH repairs/$it {"ticket": "T$fresh"}', NOTHING, "T$fresh", check="GET repairs",
         before=(fleet.REPAIR,), after=(fleet.CLOSE,)),
    Case('POST repairs/$it/close {"resolution": "mended"}', NOTHING, GONE, check="GET repairs",
         before=(fleet.REPAIR,)),
    Case("GET audit?limit=50", NOTHING, "action"),
    Case(NOTICE, NOTHING, "$fresh", check="GET notices"),
    Case("GET notices", NOTHING, "$fresh", before=(NOTICE,)),
])
