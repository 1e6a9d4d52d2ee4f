"""The commands of PBS and of Grid Engine."""

from sweeping.case import Case, Many, Table, Work
from sweeping.cases import slurm

NOTHING = Work.NOTHING
FULL = "qstat -f $spare"

PBS = Table("pbs", "busy", environment=(("DROVER_DIALECT", "pbspro"),), cases=[
    Case("qsub $pbs_script", Work.LINES, r"\d+\.sweep", after=("qdel $it",)),
    Case("qstat", Work.JOBS, Many("$jobs")),
    Case("qstat -a -n -1", Work.JOBS, Many("$jobs")),
    Case("qstat -f", Work.JOBS, Many("$jobs", "Job Id")),
    Case("qstat -f -F json", Work.JOBS, Many("$jobs", "Job_Name")),
    Case("qstat -f $waiting", NOTHING, "Job_Name = last"),
    Case("qstat -r", Work.JOBS, "gatekeep"),  # with the arrays that have begun, which may all wait
    Case("env DROVER_DIALECT=torque qstat -r", NOTHING, "gatekeep"),
    Case("qstat -x", Work.HISTORY, Many("$jobs")),
    Case("qstat -x 7", NOTHING, r"\b7[.\[]"),
    Case("qstat -Q", Work.JOBS, Many("$condos")),
    Case("qstat -Qf", Work.JOBS, Many("$condos", "Queue")),
    Case("qstat -q", Work.JOBS, Many("$condos")),
    Case("qstat -B", Work.JOBS, "sweep"),
    Case("qselect -s Q", Work.JOBS, Many("$jobs")),
    Case("qselect -s R", NOTHING, "$running"),
    Case("pbsnodes -a", Work.NODES, Many("$nodes", "state = ")),
    Case("pbsnodes -a -S -j", Work.NODES, Many("$nodes")),
    Case("pbsnodes -a -F json", Work.NODES, Many("$nodes", '"state"')),
    Case("pbsnodes -l all", Work.NODES, Many("$nodes")),
    Case("pbsnodes c7", NOTHING, "state = free"),
    Case("pbsnodes -o c7", NOTHING, "offline", check="pbsnodes c7", after=("pbsnodes -c c7",)),
    Case("qalter -N other $spare", NOTHING, "Job_Name = other", check=FULL),
    Case("qhold $spare", NOTHING, "job_state = H", check=FULL),
    Case("qrls $spare", NOTHING, "job_state = Q", check=FULL, before=("qhold $spare",)),
    Case("qdel $spare", NOTHING, "job_state = F", check="qstat -x -f $spare"),
    Case("qsig -s USR1 $spare_running", NOTHING, "job_state = R", check="qstat -f $spare_running"),
    Case("qrerun $spare_running", NOTHING, "^1", check=slurm.RESTARTS),
    Case("$in_job pbsdsh -n 0 echo ran", NOTHING, "ran"),
    Case("$in_job pbs_tmrsh $busy_node echo ran", NOTHING, "ran"),
])

SGE = Table("sge", "busy", peer="sge", environment=(("DROVER_DIALECT", "sge"),), cases=[
    Case("qsub $sge_script", Work.LINES, r"Your job \d+", after=("qdel $it",)),
    Case("qstat", Work.JOBS, Many("$jobs")),
    Case("qstat -r", Work.JOBS, Many("$jobs", "Full jobname")),
    Case("qstat -xml", Work.JOBS, Many("$jobs", "<JB_name>")),
    Case("qstat -f", Work.JOBS, Many("$jobs")),
    Case("qstat -f -s r", Work.NODES, "@n1"),
    Case("qstat -F -s r", Work.NODES, "@n1"),
    Case("qstat -s r", NOTHING, "gatekeep", peer=False),
    Case("qstat -g c", Work.NODES, "main"),
    Case("qstat -j $waiting", NOTHING, "job_name: +last"),
    Case("qhost", Work.NODES, "n1"),
    Case("qhost -q -j -F", Work.NODES, "n1"),
    Case("qhost -xml", Work.NODES, "n1"),
    Case("qhost -h n1", NOTHING, "n1"),
    Case("qconf -sel", Work.NODES, "n1"),
    Case("qconf -se n1", NOTHING, "hostname +n1"),
    Case("qconf -sql", Work.CONDOS, "main"),
    Case("qconf -sq main", Work.NODES, "qname +main"),
    Case("qconf -shgrpl", Work.NODES, "@", peer=False),
    Case("qalter -N other $spare", NOTHING, "job_name: +other", check="qstat -j $spare"),
    Case("qhold $spare", NOTHING, "modified hold"),
    Case("qrls $spare", NOTHING, "modified hold", before=("qhold $spare",)),
    Case("qdel $spare", NOTHING, "deleted job $spare"),
    Case("qmod -d main@c7", NOTHING, "disabled", after=("qmod -e main@c7",), peer=False),
    Case("qrsh -q live echo ran", NOTHING, "ran", peer=False),
    Case("qacct -j $past_job", NOTHING, r"jobnumber +$past_job\b", peer=False),
    Case("qacct -o", Work.HISTORY, r"u\d", peer=False),
])
