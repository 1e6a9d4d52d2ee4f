/* job_option_table.h - every option of sbatch, srun and salloc that has a setting, a row each.
 *
 * It is included twice: job_options.h makes the SLURM_OPT_ names of it, and option_rows.c the rows.
 * After its key, a row has the members of struct slurm_option_row. Rows are translated in this
 * order; one with neither .job nor .step is read by its key, where it acts.
 */
/* clang-format off */

/* What the job is called, and whose it is. */
OPTION(JOB_NAME, "job-name", 'J', "NAME", "the job's name", "SBATCH_JOB_NAME", .scope = EACH,
       .job = BY(slurm_set_name))
OPTION(ACCOUNT, "account", 'A', "NAME", "account to charge", "SBATCH_ACCOUNT", .scope = ANY,
       .not_of_steps = true, .job = TEXT(JobRequest, account))
OPTION(QOS, "qos", 'q', "NAME", "quality of service", "SBATCH_QOS", .scope = ANY,
       .not_of_steps = true, .job = TEXT(JobRequest, qos))
OPTION(WCKEY, "wckey", 0, "KEY", "workload key to record", "SBATCH_WCKEY", .scope = ONCE,
       .not_of_steps = true, .job = TEXT(JobRequest, wckey))
OPTION(COMMENT, "comment", 0, "TEXT", "comment to record", .scope = ONCE, .not_of_steps = true,
       .job = TEXT(JobRequest, comment))
OPTION(EXTRA, "extra", 0, "TEXT", "a second comment to record", .not_of_steps = true,
       .job = TEXT(JobRequest, extra))
OPTION(MAIL_TYPE, "mail-type", 0, "EVENTS", "send mail on BEGIN, END, FAIL, ALL, ...",
       .is_list = true, .scope = ONCE, .not_of_steps = true, .job = BY(slurm_set_mail_events))
OPTION(MAIL_USER, "mail-user", 0, "ADDRESS", "who gets that mail, if not you", .scope = ONCE,
       .not_of_steps = true, .job = TEXT(JobRequest, mail_to))

/* When it runs. --time-min is checked against --time. */
OPTION(ARRAY, "array", 'a', "TASKS", "a job array, as in 1-99:2%10", "SBATCH_ARRAY_INX",
       .only = SBATCH, .scope = ANY, .job = BY(slurm_set_array))
OPTION(BEGIN, "begin", 'b', "TIME", "start no sooner: 16:00, now+1hour, ...", .scope = ANY,
       .not_of_steps = true, .job = INTO(slurm_set_instant, JobRequest, begin_ms))
OPTION(DEADLINE, "deadline", 0, "TIME", "give up if it cannot end by then", .scope = ANY,
       .not_of_steps = true, .job = INTO(slurm_set_instant, JobRequest, deadline_ms))
OPTION(DEPENDENCY, "dependency", 'd', "LIST", "wait for jobs, as in afterok:12:13",
       .srun.variables = "SLURM_DEPENDENCY", .scope = ANY, .not_of_steps = true,
       .job = BY(slurm_set_dependencies))
OPTION(KILL_ON_INVALID_DEP, "kill-on-invalid-dep", 0, "yes|no", "cancel it if a dependency fails",
       .only = SBATCH, .job = BY(slurm_set_dependency_failure))
OPTION(HOLD, "hold", 'H', NULL, "wait until released", .scope = ANY, .not_of_steps = true,
       .job = FLAG(Submit, hold))
OPTION(NICE, "nice", 0, "[N]", "lower the priority by N, or by 100", .scope = ONCE,
       .not_of_steps = true, .job = BY(slurm_set_nice))
OPTION(PRIORITY, "priority", 0, "N", "fix the priority, or TOP (administrators)",
       .not_of_steps = true, .job = BY(slurm_set_priority))
OPTION(REQUEUE, "requeue", 0, "[expedite]", "it may be restarted (the default)", "SBATCH_REQUEUE",
       .only = SBATCH, .scope = ANY, .job = BY(slurm_set_requeue))
OPTION(TIME, "time", 't', "TIME", "time limit: minutes, H:M:S or D-H:M:S", "SBATCH_TIMELIMIT",
       .scope = ONCE, .job = BY(slurm_set_time_limit))
OPTION(TIME_MIN, "time-min", 0, "TIME", "a time limit that is not allowed may be cut to this",
       .not_of_steps = true, .job = BY(slurm_set_least_time))
OPTION(SIGNAL, "signal", 0, "SIGNAL[@SECONDS]",
       "warn before the time limit; B:SIGNAL warns the script", "SBATCH_SIGNAL",
       .not_of_steps = true, .job = BY(slurm_set_warning))

/* Its files and its environment. */
OPTION(CHDIR, "chdir", 'D', "FOLDER", "working directory",
       .srun.variables = "SLURM_WORKING_DIR SLURM_REMOTE_CWD", .job = BY(slurm_set_work_folder))
OPTION(INPUT, "input", 'i', "PATTERN", "file for standard input", "SBATCH_INPUT",
       .only = SBATCH | SRUN, .srun.value = "WHERE",
       .srun.help = "all, none, a task, or a file's pattern", .srun.variables = "SLURM_STDINMODE",
       .job = INTO(slurm_set_file, Batch, input))
OPTION(OUTPUT, "output", 'o', "PATTERN", "file for standard output", "SBATCH_OUTPUT",
       .only = SBATCH | SRUN, .srun.value = "WHERE",
       .srun.help = "all, none, a task, or a file's pattern", .srun.variables = "SLURM_STDOUTMODE",
       .scope = ONCE, .job = INTO(slurm_set_file, Batch, output))
OPTION(ERROR, "error", 'e', "PATTERN", "file for standard error", "SBATCH_ERROR",
       .only = SBATCH | SRUN, .srun.value = "WHERE",
       .srun.help = "like --output, for standard error", .srun.variables = "SLURM_STDERRMODE",
       .scope = ONCE, .job = INTO(slurm_set_file, Batch, error))
OPTION(OPEN_MODE, "open-mode", 0, "MODE", "append to the output, or truncate it",
       "SBATCH_OPEN_MODE", .only = SBATCH | SRUN, .job = BY(slurm_set_open_mode))
OPTION(STAGE_IN, "stage-in", 0, "LIST", "copy in first, as [LOCAL@]REMOTE:PATH", .only = SBATCH,
       .is_list = true, .scope = ANY, .job = BY(slurm_add_staging))
OPTION(STAGE_OUT, "stage-out", 0, "LIST", "copy out afterwards, likewise", .only = SBATCH,
       .is_list = true, .scope = ANY, .job = BY(slurm_add_staging))
OPTION(CONTAINER, "container", 0, "IMAGE", "run the script in Apptainer", "SBATCH_CONTAINER",
       .srun.help = "run the tasks in Apptainer", .srun.variables = "SRUN_CONTAINER",
       .salloc_help = "run the job's steps in Apptainer", .job = BY(slurm_set_container))
OPTION(STACK, "stack", 0, "NAME", "one of the site's software stacks", "SBATCH_STACK",
       .job = BY(slurm_set_stack))
OPTION(EXPORT, "export", 0, "LIST", "variables to pass: ALL, NONE, A,B=1", "SBATCH_EXPORT",
       .only = SBATCH | SRUN, .srun.variables = "SLURM_EXPORT_ENV SRUN_EXPORT_ENV")
OPTION(EXPORT_FILE, "export-file", 0, "FILE|FD", "the environment, as NAME=value ended by NULs",
       .only = SBATCH)
OPTION(GET_USER_ENV, "get-user-env", 0, "[MODE]",
       "add the variables of your login shell on the node", "SBATCH_GET_USER_ENV", .only = SBATCH,
       .job = BY(slurm_set_login))
OPTION(PROPAGATE, "propagate", 0, "[LIMITS]", "ulimits to pass: ALL, NONE, STACK,NOFILE",
       .only = SBATCH | SRUN, .job = BY(slurm_set_limits))

/* Where it fits. Tasks come before nodes, whose number they may cut. */
OPTION(NTASKS, "ntasks", 'n', "N", "number of tasks", .srun.variables = "SLURM_NPROCS SLURM_NTASKS",
       .scope = EACH, .job = COUNT(Chunk, tasks))
OPTION(NTASKS_PER_NODE, "ntasks-per-node", 0, "N", "tasks on each node", .alias = "tasks-per-node",
       .srun.variables = "SLURM_NTASKS_PER_NODE", .scope = EACH,
       .job = COUNT(Chunk, tasks_per_node))
OPTION(CPUS_PER_TASK, "cpus-per-task", 'c', "N", "CPUs for each task",
       .srun.variables = "SRUN_CPUS_PER_TASK", .scope = EACH, .job = COUNT(Chunk, cpus_per_task))
OPTION(MINCPUS, "mincpus", 0, "N", "the fewest CPUs on each node", .scope = EACH,
       .not_of_steps = true, .job = COUNT(Chunk, min_cpus_per_node))
OPTION(NODES, "nodes", 'N', "MIN[-MAX]", "number of nodes",
       .srun.variables = "SLURM_NNODES SLURM_JOB_NUM_NODES", .scope = EACH,
       .job = BY(slurm_set_nodes))
OPTION(NODELIST, "nodelist", 'w', "NODES", "nodes that it must have", .scope = EACH,
       .job = BY(slurm_set_required_nodes))
OPTION(EXCLUDE, "exclude", 'x', "NODES", "nodes to avoid", .scope = EACH,
       .job = BY(slurm_set_excluded_nodes))
OPTION(PARTITION, "partition", 'p', "NAMES", "partitions that it may run in", "SBATCH_PARTITION",
       .scope = EACH, .not_of_steps = true, .job = BY(slurm_set_partitions))
OPTION(RESERVATION, "reservation", 0, "NAME", "run in this reservation", "SBATCH_RESERVATION",
       .alias = "res", .scope = ANY, .not_of_steps = true, .job = TEXT(Resources, reservation))
OPTION(CONSTRAINT, "constraint", 'C', "FEATURES", "node features: a&(b|c), [a|b], [a*2&b*4]",
       "SBATCH_CONSTRAINT", .scope = EACH, .not_of_steps = true,
       .job = INTO(slurm_set_features, Chunk, constraint))
OPTION(PREFER, "prefer", 0, "FEATURES", "features to try before --constraint", .scope = EACH,
       .not_of_steps = true, .job = INTO(slurm_set_features, Chunk, prefer))
OPTION(CONTIGUOUS, "contiguous", 0, NULL, "take nodes that follow one another", .scope = EACH,
       .not_of_steps = true, .job = FLAG(Resources, contiguous))
OPTION(SPREAD_JOB, "spread-job", 0, NULL, "use as many nodes as possible", "SBATCH_SPREAD_JOB",
       .scope = EACH, .not_of_steps = true, .job = FLAG(Resources, spread))
OPTION(USE_MIN_NODES, "use-min-nodes", 0, NULL, "take the fewest nodes of a range",
       "SBATCH_USE_MIN_NODES", .scope = EACH, .not_of_steps = true,
       .job = BY(slurm_set_fewest_nodes))
OPTION(WAIT4SWITCH, "island-wait", 0, "TIME", "the TIME of --switches, by itself",
       "SBATCH_WAIT4SWITCH", .not_of_steps = true, .job = BY(slurm_set_island_wait))
OPTION(SWITCHES, "switches", 0, "N[@TIME]", "hold out for at most N islands, for up to TIME",
       "SBATCH_REQ_SWITCH", .not_of_steps = true, .job = BY(slurm_set_switches))
OPTION(EXCLUSIVE, "exclusive", 0, "[user|mcs]", "take whole nodes", "SBATCH_EXCLUSIVE",
       .srun.help = "take whole nodes; in a job, the same as --exact", .scope = EACH,
       .job = BY(slurm_set_exclusive))
OPTION(MEM, "mem", 0, "SIZE", "memory on each node; 0 for all of it", "SBATCH_MEM_PER_NODE",
       .scope = EACH, .job = BY(slurm_set_memory))
OPTION(MEM_PER_CPU, "mem-per-cpu", 0, "SIZE", "memory for each CPU", "SBATCH_MEM_PER_CPU",
       .scope = EACH, .job = BY(slurm_set_memory))
OPTION(TMP, "tmp", 0, "SIZE", "temporary disk space on each node", .scope = EACH,
       .not_of_steps = true, .job = SIZE(Chunk, tmp_mib))
OPTION(LICENSES, "licenses", 'L', "LIST", "licences to hold, as NAME[:N]", .scope = ANY,
       .not_of_steps = true, .job = BY(slurm_set_licences))
OPTION(FILESYSTEM, "filesystem", 0, "LIST", "file systems that its nodes must reach",
       "SBATCH_FILESYSTEM", .scope = ANY, .not_of_steps = true, .job = BY(slurm_set_filesystems))

/* Sockets, cores and threads. Each overrides what those above it say. */
OPTION(HINT, "hint", 0, "TYPE", "nomultithread: use one thread of each core",
       "SBATCH_HINT SLURM_HINT", .job = BY(slurm_set_hints))
OPTION(THREADS_PER_CORE, "threads-per-core", 0, "N", "1: use one thread of each core",
       "SBATCH_THREADS_PER_CORE", .job = BY(slurm_set_threads))
OPTION(NODE_LAYOUT, "extra-node-info", 'B', "S[:C[:T]]",
       "sockets, cores and threads at once; * for any", .scope = EACH, .not_of_steps = true,
       .job = BY(slurm_set_node_layout))
OPTION(SOCKETS_PER_NODE, "sockets-per-node", 0, "N",
       "use nodes with N sockets or more, and CPUs on N of them", .scope = EACH,
       .not_of_steps = true, .job = COUNT(Chunk, sockets_per_node))
OPTION(CORES_PER_SOCKET, "cores-per-socket", 0, "N",
       "use nodes with N cores or more on each socket", .scope = EACH, .not_of_steps = true,
       .job = COUNT(Chunk, cores_per_socket))
OPTION(NTASKS_PER_SOCKET, "ntasks-per-socket", 0, "N", "the most tasks on each socket",
       .scope = EACH, .not_of_steps = true, .job = COUNT(Chunk, tasks_per_socket))
OPTION(NTASKS_PER_CORE, "ntasks-per-core", 0, "N", "the most tasks on each core", .scope = EACH,
       .not_of_steps = true, .job = COUNT(Chunk, tasks_per_core))

/* GPUs. */
OPTION(GRES, "gres", 0, "LIST", "things on each node, as NAME[:TYPE][:N]", "SBATCH_GRES",
       .scope = EACH, .job = BY(slurm_add_generic))
OPTION(GPUS, "gpus", 'G', "N", "GPUs in all", "SBATCH_GPUS", .scope = EACH,
       .job = BY(slurm_add_gpus))
OPTION(GPUS_PER_NODE, "gpus-per-node", 0, "N", "GPUs on each node", "SBATCH_GPUS_PER_NODE",
       .scope = EACH, .job = BY(slurm_add_gpus))
OPTION(GPUS_PER_TASK, "gpus-per-task", 0, "N", "GPUs for each task", "SBATCH_GPUS_PER_TASK",
       .scope = EACH, .job = BY(slurm_add_gpus))
OPTION(GPUS_PER_SOCKET, "gpus-per-socket", 0, "N",
       "GPUs on each node for each of --sockets-per-node", .scope = EACH,
       .job = BY(slurm_add_socket_gpus))
OPTION(CPUS_PER_GPU, "cpus-per-gpu", 0, "N", "CPUs for each GPU", "SBATCH_CPUS_PER_GPU",
       .scope = EACH, .job = COUNT(Chunk, cpus_per_gpu))
OPTION(NTASKS_PER_GPU, "ntasks-per-gpu", 0, "N", "tasks for each GPU",
       .srun.variables = "SLURM_NTASKS_PER_GPU", .scope = EACH, .job = COUNT(Chunk, tasks_per_gpu))
OPTION(MEM_PER_GPU, "mem-per-gpu", 0, "SIZE", "memory for each GPU", "SBATCH_MEM_PER_GPU",
       .scope = EACH, .job = BY(slurm_set_memory))

/* What steps act on. A job only checks them, and passes them on. */
OPTION(DISTRIBUTION, "distribution", 'm', "LAYOUT",
       "srun's tasks on nodes: block, cyclic, plane=N, arbitrary", "SBATCH_DISTRIBUTION",
       .scope = EACH, .for_steps = "SLURM_DISTRIBUTION", .job = BY(slurm_check_distribution),
       .step = BY(slurm_set_distribution))
OPTION(GPU_BIND, "gpu-bind", 0, "TYPE",
       "GPUs of srun's tasks: closest, single:N, map_gpu:LIST, ...", "SBATCH_GPU_BIND",
       .for_steps = "SLURM_GPU_BIND", .job = BY(slurm_check_gpu_binding),
       .step = BY(slurm_set_gpu_binding))
OPTION(MEM_BIND, "mem-bind", 0, "TYPE",
       "memory of srun's tasks: [verbose,][prefer,]local, rank, map_mem:LIST, ...",
       "SBATCH_MEM_BIND", .alias = "mem_bind", .for_steps = "SLURM_MEM_BIND",
       .job = BY(slurm_check_memory_binding), .step = BY(slurm_set_memory_binding))
OPTION(OVERCOMMIT, "overcommit", 'O', NULL, "a node's tasks share the CPUs of one",
       "SBATCH_OVERCOMMIT", .srun.help = "allow more tasks than CPUs", .scope = EACH,
       .for_steps = "SLURM_OVERCOMMIT=1", .step = FLAG(StepRequest, overcommit))
OPTION(X11, "x11", 0, "[all|first|last]", "forward your display to the job's steps",
       .only = SRUN | SALLOC, .srun.help = "forward your display to the step's nodes",
       .srun.variables = "SRUN_X11", .for_steps = "SRUN_X11=all")

/* Of a step alone. */
OPTION(JOB_ID, "jobid", 0, "JOB", "run as a step of that job",
       DIALECT_JOB_VARIABLE " SLURM_JOBID SLURM_JOB_ID", .only = SRUN)
OPTION(HET_GROUP, "het-group", 0, "LIST",
       "run in these components of a heterogeneous job, as in 0,2-3", .alias = "pack-group",
       .only = SRUN, .scope = EACH)
OPTION(CPU_BIND, "cpu-bind", 0, "TYPE",
       "[verbose,]none, threads, cores, sockets, ldoms, map_cpu:LIST, ...", "SLURM_CPU_BIND",
       .alias = "cpu_bind", .only = SRUN, .step = BY(slurm_set_cpu_binding))
OPTION(EXACT, "exact", 0, NULL, "take only the CPUs that the tasks need", "SLURM_EXACT",
       .only = SRUN, .scope = EACH)
OPTION(WHOLE, "whole", 0, NULL, "take all that the job has on the step's nodes", "SLURM_WHOLE",
       .only = SRUN, .scope = EACH)
OPTION(OVERLAP, "overlap", 0, NULL, "share the job's resources with other steps", "SLURM_OVERLAP",
       .only = SRUN, .scope = ANY)
OPTION(RELATIVE, "relative", 'r', "N", "start from the job's node N, counted from 0", .only = SRUN,
       .scope = EACH, .step = BY(slurm_set_first_node))
OPTION(EXTERNAL_LAUNCHER, "external-launcher", 0, NULL,
       "start an MPI launcher's daemons, beside any other step", "SLURM_EXTERNAL_LAUNCHER",
       .only = SRUN)
OPTION(MPI, "mpi", 0, "TYPE", "offer only pmi2, pmix or none; or list them", "SLURM_MPI_TYPE",
       .only = SRUN, .scope = ANY, .step = BY(slurm_set_mpi))
OPTION(MULTI_PROG, "multi-prog", 0, NULL, "COMMAND is a file that gives each task's program",
       .only = SRUN)
OPTION(BCAST, "bcast", 0, "[PATH]", "copy the program to the nodes, and run that", "SLURM_BCAST",
       .only = SRUN)
OPTION(PRESERVE_ENV, "preserve-env", 'E', NULL, "leave SLURM_NNODES and SLURM_NTASKS as they are",
       .only = SRUN)
OPTION(LABEL, "label", 'l', NULL, "put the task's number before each line", "SLURM_LABELIO",
       .only = SRUN, .scope = ANY, .step = FLAG(Plan, label))
OPTION(UNBUFFERED, "unbuffered", 'u', NULL, "have the tasks write output at once",
       "SLURM_UNBUFFEREDIO", .only = SRUN, .scope = ANY, .step = FLAG(Plan, unbuffered))
OPTION(PTY, "pty", 0, NULL, "give task 0 a terminal", .only = SRUN, .step = BY(slurm_set_pty))
OPTION(PROLOG, "prolog", 0, "PROGRAM", "run here, before the step", "SLURM_PROLOG", .only = SRUN)
OPTION(EPILOG, "epilog", 0, "PROGRAM", "run here, after the step", "SLURM_EPILOG", .only = SRUN)
OPTION(TASK_PROLOG, "task-prolog", 0, "PROGRAM", "run before each task", "SLURM_TASK_PROLOG",
       .only = SRUN, .step = INTO(slurm_set_task_hook, Plan, task_prolog))
OPTION(TASK_EPILOG, "task-epilog", 0, "PROGRAM", "run after each task", "SLURM_TASK_EPILOG",
       .only = SRUN, .step = INTO(slurm_set_task_hook, Plan, task_epilog))
OPTION(KILL_ON_BAD_EXIT, "kill-on-bad-exit", 'K', "[0|1]", "end all tasks if one fails",
       "SLURM_KILL_BAD_EXIT", .only = SRUN, .scope = ANY, .step = BY(slurm_set_kill_on_bad_exit))
OPTION(WAIT_FOR_TASKS, "wait", 'W', "SECONDS", "end all tasks that long after the first exits",
       "SLURM_WAIT", .only = SRUN, .step = BY(slurm_set_wait))
OPTION(DISABLE_STATUS, "disable-status", 'X', NULL, "pass the first Ctrl-C on to the tasks",
       "SLURM_DISABLE_STATUS", .only = SRUN)
OPTION(QUIT_ON_INTERRUPT, "quit-on-interrupt", 0, NULL, "end the step at the first Ctrl-C",
       .only = SRUN)

/* What the command itself does. */
OPTION(WRAP, "wrap", 0, "COMMAND", "run a shell command, in place of a script", .only = SBATCH,
       .scope = ANY)
OPTION(IGNORE_PBS, "ignore-pbs", 0, NULL, "neither read nor mention other schedulers' lines",
       "SBATCH_IGNORE_PBS", .only = SBATCH)
OPTION(PARSABLE, "parsable", 0, NULL, "print only the job id", .only = SBATCH, .scope = ANY)
OPTION(WAIT, "wait", 'W', NULL, "return when it ends, with its status", "SBATCH_WAIT",
       .only = SBATCH, .scope = ANY)
OPTION(IMMEDIATE, "immediate", 'I', "[SECONDS]", "give up if it cannot start by then",
       "SALLOC_IMMEDIATE", .only = SRUN | SALLOC, .srun.variables = "SLURM_IMMEDIATE", .scope = ANY)
OPTION(NO_SHELL, "no-shell", 0, NULL, "run nothing, and leave the job to scancel", .only = SALLOC,
       .scope = ANY)
OPTION(KILL_COMMAND, "kill-command", 'K', "[SIGNAL]", "signal the command if the job is revoked",
       "SALLOC_KILL_CMD", .only = SALLOC)
OPTION(BELL, "bell", 0, NULL, "ring when the job is granted", "SALLOC_BELL", .only = SALLOC)
OPTION(TEST_ONLY, "test-only", 0, NULL, "say when it would start; submit nothing",
       .only = SBATCH | SRUN, .scope = ANY, .job = FLAG(Submit, test_only))
OPTION(QUIET, "quiet", 'Q', NULL, "print only warnings and errors", .scope = ANY)
OPTION(VERBOSE, "verbose", 'v', NULL, "list the options in force, and their source", "SBATCH_DEBUG",
       .scope = ANY)
