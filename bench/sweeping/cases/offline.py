"""What needs no cluster, or makes its own."""

from sweeping.case import Case, Many, Table, Work

UP = "drover up --dir $spare_cluster --site $site"
REPLAYED = r'"jobs": ?$logged_jobs\b'

TABLE = Table("offline", "alone", [
    Case("drover check $site", Work.NODES, "sweep"),
    Case("drover check $itemised_site", Work.NODES, "sweep"),
    Case("drover describe $site", Work.NODES, "condo1"),
    Case("drover describe $itemised_site", Work.NODES, "condo1"),
    Case("drover describe --json $itemised_site", Work.NODES, "condo1"),
    Case("drover lint --json $slurm_script", Work.LINES, '"dialect": ?"slurm"'),
    Case("drover lint --json $pbs_script", Work.LINES, '"dialect": ?"pbs"'),
    Case("drover lint --json $sge_script", Work.LINES, '"dialect": ?"sge"'),
    Case("drover lint --json $directives", Work.LINES, '"sound": ?true'),
    Case("drover import slurm $slurm_conf --accounts $account_dump", Work.NODES,
         "condos:"),
    Case("drover export slurm $site --out $spare_folder", Work.NODES, "PartitionName=condo1",
         check="cat $spare_folder/slurm.conf"),
    Case("drover export slurm $itemised_site --out $spare_folder", Work.NODES,
         Many("$nodes", r"c\d+\.example"), check="cat $spare_folder/slurm.conf"),
    Case("drover sim --trace $swf --json", Work.LOG, REPLAYED),
    Case("drover sim --trace $swf --json --policy easy", Work.LOG, REPLAYED),
    Case("drover sim --trace $swf --json --policy fcfs", Work.LOG, REPLAYED),
    Case("drover sim --trace $swf --json --site $site --deal users", Work.LOG, REPLAYED),
    Case("drover sim --trace $sacct_log --json --site $site", Work.LOG, REPLAYED),
    Case("drover sim --trace $swf --html $fresh --schedule $fresh.csv", Work.LOG,
         Many("$logged_jobs"), check="cat $fresh.csv"),
    Case(UP, Work.NODES, Many("$nodes", "idle"), check="sinfo -N -p guest"),
    Case("drover up --dir $spare_cluster --site $itemised_site", Work.NODES, Many("$nodes", "idle"),
         check="sinfo -N -p guest"),
    Case("drover down --dir $spare_cluster", Work.NODES, "(?i)stopped", before=(UP,)),
    Case("drover import sacct $sacct_log", Work.LOG, "Imported $logged_jobs jobs",
         before=(UP,)),
    Case("scontrol show hostnames $all_nodes", Work.NODES, Many("$nodes")),
    Case("scontrol show hostlistsorted $all_nodes,$open_nodes", Work.NODES, r"c\[1"),
    Case("scontrol version", Work.NOTHING, r"\d"),
    Case("scontrol help", Work.NOTHING, "show"),
    Case("drover app check", Work.NOTHING, "jupyter"),
])
