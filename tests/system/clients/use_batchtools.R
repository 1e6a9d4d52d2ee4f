# Rscript use_batchtools.R DIALECT TEMPLATE: runs, lists and kills jobs, and prints the outcome.
library(batchtools)
arguments <- commandArgs(trailingOnly = TRUE)
make <- switch(arguments[1], slurm = makeClusterFunctionsSlurm, torque = makeClusterFunctionsTORQUE,
               sge = makeClusterFunctionsSGE)
registry <- makeRegistry("registry", conf.file = NA)
registry$cluster.functions <- make(arguments[2], scheduler.latency = 0)
resources <- list(walltime = 600, memory = 500, ncpus = 2, queue = "main", partition = "main")
show <- function(name, ...) cat("outcome", name, ..., "\n")

invisible(batchMap(function(n) {
  cat("working on", n, "\n")
  if (n == 5) stop("five is unusable")
  if (n == 6) Sys.sleep(600)
  n * n
}, n = 1:6))

# A chunk becomes an array where batchtools has arrays, and otherwise one job.
has.arrays <- !is.na(registry$cluster.functions$array.var)
submitJobs(data.frame(job.id = 1:3, chunk = 1), c(resources, chunks.as.arrayjobs = has.arrays))
submitJobs(4:6, resources)
invisible(waitForJobs(1:5, sleep = 0.5, expire.after = 20))
show("results", unlist(reduceResultsList(findDone())))
show("errors", findErrors()$job.id)
show("log", trimws(grep("working on", getLog(2), value = TRUE)))

while (!6 %in% findRunning()$job.id) Sys.sleep(0.2)
show("killed", killJobs(6)$killed)
while (nrow(findOnSystem()) > 0) Sys.sleep(0.2)
