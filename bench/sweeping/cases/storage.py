"""Scans, purges, quotas and backups, and the routes for files."""

from sweeping.case import Case, Many, Table, Work

NOTHING = Work.NOTHING
FILES = Work.FILES
EACH_FILE = Many("$files", r"part\d+\.dat")
RESTIC_MS = 60_000  # it takes half a second to derive its key, each time that it is run

TABLE = Table("storage", "storage", [
    Case("drover fs list", NOTHING, "scratch"),
    Case("drover fs init scratch", NOTHING, "scratch"),
    Case("drover fs schedule", NOTHING, "home"),
    Case("drover fs exemptions", NOTHING, "wanted"),
    Case("drover fs scan $tree --json", FILES, r'"files": ?$files\b'),
    Case("drover fs scan $tree --by folder --depth 16", FILES, "flat"),
    Case("drover fs count home", FILES, r'"files": ?[1-9]\d\d', check="drover quota --json",
         before=("echo $tree",)),
    Case("drover quota", NOTHING, "home", before=("echo $tree",)),
    Case("drover quota --all", NOTHING, "root", before=("echo $tree",)),
    Case("drover quota --recount", FILES, "home", before=("echo $tree",)),
    Case("drover fs due $due_tree", FILES, EACH_FILE),
    Case("drover fs due --summary $due_tree", FILES, "root"),
    Case("drover fs purge slow", FILES, EACH_FILE, check="drover fs due slow",
         before=("echo $due_tree",)),
    Case("drover fs purge scratch --dry-run", FILES, EACH_FILE, before=("echo $old_tree",)),
    Case("drover fs purge scratch", FILES, EACH_FILE, check="drover fs quarantine scratch",
         before=("echo $old_tree",)),
    Case("drover fs quarantine $purged_tree", FILES, EACH_FILE),
    Case("drover fs restore $purged_file", FILES, "part", check="ls $purged_file"),
    Case("drover fs restore $purged_tree", FILES, EACH_FILE, check="find $purged_tree"),
    Case("drover fs backup home", FILES, Many("2", r"\d\d:\d\d"), before=("echo $saved_tree",),
         check="drover fs backups --versions $saved_tree", most_ms=RESTIC_MS),
    Case("drover fs backups $saved_tree/flat", FILES, r"part0\.dat", most_ms=RESTIC_MS),
    Case("drover fs recover $saved_tree --to $spare_folder", FILES, EACH_FILE,
         check="find $spare_folder", before=("mkdir $spare_folder",), most_ms=RESTIC_MS),
])

UPLOAD = "files/upload?path=$folder/$fresh&id=sweeping$fresh"
BEGIN_UPLOAD = f"PUT {UPLOAD}&offset_bytes=0&size_bytes=20 0123456789"

REST_TABLE = Table("rest", "storage", [
    Case("GET filesystems", NOTHING, "scratch"),
    Case("GET storage-runs", NOTHING, "home"),
    Case("GET quota", NOTHING, "home", before=("echo $tree",)),
    Case("POST quota/recount {}", FILES, "home", check="GET quota", before=("echo $tree",)),
    Case("GET purge/exemptions", NOTHING, "wanted"),
    Case("GET purge/due?path=$due_tree&limit=100", FILES, Many("100", r"\.dat")),
    Case("GET purge/due/summary?path=$due_tree", FILES, r'"files": ?$files\b'),
    Case("GET purge/quarantine?path=$purged_tree&limit=50", FILES, Many("50", r"\.dat")),
    Case("GET purge/quarantine/summary?path=$purged_tree", FILES, r'"files": ?[1-9]\d'),
    Case('POST purge/restore {"paths": ["$purged_file"]}', FILES, "part", check="ls $purged_file"),
    Case("GET backups?path=$saved_tree", FILES, '"backup"', most_ms=RESTIC_MS),
    Case("GET backups/files?path=$saved_tree/flat", FILES, r"part0\.dat", most_ms=RESTIC_MS),
    Case('POST backups/recover {"path": "$saved_tree/flat/part0.dat", "to": "$spare_folder"}',
         FILES, "part0", check="ls $spare_folder", before=("mkdir $spare_folder",),
         most_ms=RESTIC_MS),
    Case("GET files?path=$tree/flat&limit=10", FILES, Many("10", '"name"')),
    Case("GET files/entry?path=$tree/flat", NOTHING, "flat"),
    Case("GET files/text?path=$sge_script", Work.LINES, "solve"),
    Case("GET files/download?path=$slurm_script", Work.LINES, Many("$script_lines")),
    Case("GET files/archive?path=$tree&format=zip", FILES, EACH_FILE),
    Case('PUT files/text {"path": "$folder/$fresh", "text": "words"}', NOTHING, "words",
         check="cat $fresh"),
    Case('POST files/folder {"path": "$spare_folder"}', NOTHING, "x", check="ls -d $spare_folder"),
    Case('POST files/copy {"from": "$tree/flat", "to": "$spare_folder"}', FILES, "part0",
         check="ls $spare_folder"),
    Case('POST files/move {"from": "$spare_folder/a", "to": "$spare_folder/b"}', NOTHING, "b",
         check="ls $spare_folder", before=("mkdir -p $spare_folder/a",)),
    Case("DELETE files?path=$spare_folder/flat&recursive=true", FILES, r"\A\Z",
         check="ls $spare_folder",
         before=("mkdir $spare_folder", "cp -r $tree/flat $spare_folder")),
    Case(f"PUT {UPLOAD}&offset_bytes=0&size_bytes=10 0123456789", NOTHING, "0123456789",
         check="cat $fresh"),
    Case(f"GET {UPLOAD}", NOTHING, "10", before=(BEGIN_UPLOAD,)),
    Case(f"DELETE {UPLOAD}", NOTHING, r"\A(?![\s\S]*sweeping$fresh\b)", check="ls -a",
         before=(BEGIN_UPLOAD,)),
])
