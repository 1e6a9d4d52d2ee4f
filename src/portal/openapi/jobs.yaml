# Jobs: listing, submitting and changing them.
paths:
  /api/v1/jobs:
    get:
      operationId: list_jobs
      tags: [jobs]
      summary: List the jobs that wait, run, or ended in the last five minutes
      parameters:
        - name: user
          in: query
          description: Names, with commas. By default everyone's
          schema: {type: string}
        - name: mine
          in: query
          description: Only your own
          schema: {type: boolean}
          example: true
        - name: state
          in: query
          description: Words of JobState, with commas. Also `active`, for all that have not ended, and `ended`
          schema: {type: string}
        - name: partition
          in: query
          description: Names, with commas
          schema: {type: string}
        - name: account
          in: query
          description: Names, with commas
          schema: {type: string}
        - {name: qos, in: query, description: 'Names, with commas', schema: {type: string}}
        - name: reservation
          in: query
          description: Names, with commas
          schema: {type: string}
        - name: name
          in: query
          description: Whole names, with commas
          schema: {type: string}
        - name: search
          in: query
          description: Part of the name, in any case, or a job's id
          schema: {type: string}
        - {name: node, in: query, description: A host list, schema: {type: string}}
        - name: job
          in: query
          description: Ids, with commas. That of an array gives all its tasks
          schema: {type: string}
        - name: sort
          in: query
          description: By default id
          schema:
            type: string
            enum: [id, name, user, state, partition, priority, started, cpus, time_limit]
        - name: order
          in: query
          description: By default desc
          schema: {type: string, enum: [asc, desc]}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobList'}}
    post:
      operationId: submit_job
      tags: [jobs]
      summary: Submit a Slurm, PBS or Grid Engine script, or a command
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Submission'}
            example:
              script: "#!/bin/sh\n#SBATCH --time=5\necho hello\n"
              name: hello
      responses:
        '201':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Submitted'}}
  /api/v1/forecasts:
    post:
      operationId: forecast_job
      tags: [jobs]
      summary: Check a submission and tell when it would start, but queue nothing
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Submission'}
            example:
              script: "#!/bin/sh\n#SBATCH --time=5\necho hello\n"
              name: hello
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobForecast'}}
  /api/v1/lint:
    post:
      operationId: lint_script
      tags: [jobs]
      summary: Tell what a script asks for, and what is wrong with it
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [script]
              properties:
                script: {type: string}
                dialect: {type: string, enum: [slurm, pbs, sge]}
            example:
              script: "#!/bin/sh\n#SBATCH --time=5\necho hello\n"
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/ScriptVerdict'}}
  /api/v1/history:
    get:
      operationId: list_history
      tags: [jobs]
      summary: List jobs from the store, newest first
      parameters:
        - name: user
          in: query
          description: Names, with commas. By default everyone's
          schema: {type: string}
        - {name: mine, in: query, description: Only your own, schema: {type: boolean}}
        - name: state
          in: query
          description: Words of JobState, with commas. Also `active`, for all that have not ended, and `ended`
          schema: {type: string}
        - name: partition
          in: query
          description: Names, with commas
          schema: {type: string}
        - name: account
          in: query
          description: Names, with commas
          schema: {type: string}
        - {name: qos, in: query, description: 'Names, with commas', schema: {type: string}}
        - name: reservation
          in: query
          description: Names, with commas
          schema: {type: string}
        - name: name
          in: query
          description: Whole names, with commas
          schema: {type: string}
        - name: search
          in: query
          description: Part of the name, in any case, or a job's id
          schema: {type: string}
        - {name: node, in: query, description: A host list, schema: {type: string}}
        - name: job
          in: query
          description: Ids, with commas. That of an array gives all its tasks
          schema: {type: string}
        - name: since
          in: query
          description: Not ended before this. As in 2030-01-31T08:00:00Z, or as the commands take it, or an age
            such as 7d, which is the default
          schema: {type: string}
          example: 1d
        - {name: until, in: query, description: Submitted by this, schema: {type: string}}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobList'}}
  /api/v1/jobs/{job}:
    get:
      operationId: get_job
      tags: [jobs]
      summary: Show a job, however old, with its steps, attempts, timeline and efficiency
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobDetail'}}
    patch:
      operationId: update_job
      tags: [jobs]
      summary: Change a job
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                name: {type: string}
                comment: {type: string}
                partition: {type: string}
                account: {type: string}
                qos: {type: string}
                reservation: {type: string}
                features: {type: string}
                dependency: {type: string}
                time_limit_s: {type: integer, minimum: 1}
                nodes: {type: integer, minimum: 1}
                tasks: {type: integer, minimum: 1}
                cpus: {type: integer, minimum: 1}
                memory_mib: {type: integer, minimum: 1}
                nice: {type: integer}
                priority: {type: integer, minimum: 0}
                array_throttle: {type: integer, minimum: 0}
                begin: {type: string}
                settings:
                  type: object
                  additionalProperties: {type: string}
                  description: Any other key of `scontrol update`
                reason: {type: string, description: 'Why, for the audit log'}
            example: {comment: second try}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobsChanged'}}
  /api/v1/jobs/{job}/why:
    get:
      operationId: explain_job
      tags: [jobs]
      summary: Tell why a job waits and what would help, or how it ended
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobStory'}}
  /api/v1/jobs/{job}/script:
    get:
      operationId: get_job_script
      tags: [jobs]
      summary: Read the script of a job that is in the job list
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobScript'}}
  /api/v1/jobs/{job}/wait:
    get:
      operationId: wait_for_job
      tags: [jobs]
      summary: Answer the moment a job ends
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
        - name: timeout_s
          in: query
          description: By default 30
          schema: {type: integer, minimum: 1, maximum: 50}
          example: 1
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobEnd'}}
  /api/v1/jobs/{job}/cancel:
    post:
      operationId: cancel_job
      tags: [jobs]
      summary: Cancel a job, some tasks of an array, or a step
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                reason: {type: string, description: 'Why, for the audit log'}
            example: {}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobsChanged'}}
  /api/v1/jobs/{job}/hold:
    post:
      operationId: hold_job
      tags: [jobs]
      summary: Keep a job from starting
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                reason: {type: string, description: 'Why, for the audit log'}
                owner_may_release: {type: boolean}
            example: {}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobsChanged'}}
  /api/v1/jobs/{job}/release:
    post:
      operationId: release_job
      tags: [jobs]
      summary: Let a held job start
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                reason: {type: string, description: 'Why, for the audit log'}
            example: {}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobsChanged'}}
  /api/v1/jobs/{job}/requeue:
    post:
      operationId: requeue_job
      tags: [jobs]
      summary: Run a job again
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                reason: {type: string, description: 'Why, for the audit log'}
                hold: {type: boolean}
            example: {}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobsChanged'}}
  /api/v1/jobs/{job}/suspend:
    post:
      operationId: suspend_job
      tags: [jobs]
      summary: Stop a job's processes
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                reason: {type: string, description: 'Why, for the audit log'}
            example: {}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobsChanged'}}
  /api/v1/jobs/{job}/resume:
    post:
      operationId: resume_job
      tags: [jobs]
      summary: Let a suspended job go on
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                reason: {type: string, description: 'Why, for the audit log'}
            example: {}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobsChanged'}}
  /api/v1/jobs/{job}/restage:
    post:
      operationId: restage_job
      tags: [jobs]
      summary: Try a failed stage-out again
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                reason: {type: string, description: 'Why, for the audit log'}
            example: {}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobsChanged'}}
  /api/v1/jobs/{job}/signal:
    post:
      operationId: signal_job
      tags: [jobs]
      summary: Send a signal
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [signal]
              properties:
                signal: {type: string, minLength: 1, description: As USR1 or 10}
                target: {type: string, enum: [steps, script, all], description: By default steps}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {signal: CONT}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobsChanged'}}
  /api/v1/jobs/{job}/notify:
    post:
      operationId: notify_job
      tags: [jobs]
      summary: Write a line to a job's error file
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, example: '1'}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [message]
              properties: {message: {type: string, minLength: 1}}
            example: {message: Please checkpoint.}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobsChanged'}}
  /api/v1/job-actions:
    post:
      operationId: act_on_jobs
      tags: [jobs]
      summary: Act on many jobs, named or chosen. A choice reaches only those that you may change
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [action]
              properties:
                action: {type: string, enum: [cancel, hold, release, requeue, suspend, resume]}
                job: {type: string, description: As in the job list}
                user: {type: string, description: As in the job list}
                state: {type: string, description: As in the job list}
                partition: {type: string, description: As in the job list}
                account: {type: string, description: As in the job list}
                qos: {type: string, description: As in the job list}
                reservation: {type: string, description: As in the job list}
                name: {type: string, description: As in the job list}
                search: {type: string, description: As in the job list}
                node: {type: string, description: As in the job list}
                mine: {type: boolean}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {action: hold, mine: true, name: hello}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobsChanged'}}
  /api/v1/priorities:
    get:
      operationId: list_priorities
      tags: [jobs]
      summary: List the waiting jobs, from the highest priority down
      parameters:
        - {name: user, in: query, schema: {type: string}}
        - {name: partition, in: query, schema: {type: string}}
        - {name: account, in: query, schema: {type: string}}
        - {name: qos, in: query, schema: {type: string}}
        - {name: mine, in: query, schema: {type: boolean}}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/JobPriorityList'}}
  /api/v1/crontab:
    get:
      operationId: get_crontab
      tags: [jobs]
      summary: Read your table of recurring jobs
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/Crontab'}}
    put:
      operationId: set_crontab
      tags: [jobs]
      summary: Replace it
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [text]
              properties: {text: {type: string, minLength: 1}}
            example: {text: "0 3 29 2 * ./tidy\n"}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
    delete:
      operationId: remove_crontab
      tags: [jobs]
      summary: Remove it, and cancel its waiting jobs
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
components:
  schemas:
    JobState:
      type: string
      enum: [waiting, running, suspended, stopping, completed, failed, cancelled, timed out, node lost, too late,
        requeued, out of memory, preempted]
    Job:
      type: object
      additionalProperties: false
      required: [job, name, user, state, partition, account, node_count, cpus, memory_bytes, gpus, run_s, time_limit_s,
        submitted, started, ended, exit_status, reason, nodes, note, id, array_id, attempt, qos, priority]
      properties:
        job: {type: string, description: 'As commands show it: 12, 12_3 or 12_[4-9]'}
        name: {type: string}
        user: {type: string}
        state: {$ref: '#/components/schemas/JobState'}
        partition: {type: [string, "null"]}
        account: {type: [string, "null"]}
        node_count: {type: integer}
        cpus: {type: integer}
        memory_bytes: {type: [integer, "null"]}
        gpus: {type: integer}
        run_s: {type: integer}
        time_limit_s: {type: [integer, "null"]}
        submitted: {type: [string, "null"], format: date-time}
        started: {type: [string, "null"], format: date-time}
        ended: {type: [string, "null"], format: date-time}
        exit_status: {type: [integer, "null"]}
        reason: {type: [string, "null"], description: Slurm's word for it}
        nodes: {type: [string, "null"], description: A host list}
        note: {type: [string, "null"], description: 'Why it waits or failed, in a few words'}
        id: {type: integer, description: 'Of its own record, unique among rows'}
        array_id: {type: [integer, "null"]}
        attempt: {type: integer, description: From 0}
        qos: {type: [string, "null"]}
        priority: {type: integer}
    JobList:
      type: object
      additionalProperties: false
      required: [items, next, total, counts]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Job'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
        counts:
          type: object
          additionalProperties: {type: integer}
          description: Jobs by state, whatever the `state` parameter is. Each task of an array counts
    JobStep:
      type: object
      additionalProperties: false
      required: [step, attempt, name, state, nodes, tasks, cpus, started, ended, exit_status, cpu_s, peak_memory_bytes]
      properties:
        step: {type: string}
        attempt: {type: integer}
        name: {type: string}
        state: {$ref: '#/components/schemas/JobState'}
        nodes: {type: string}
        tasks: {type: integer}
        cpus: {type: integer}
        started: {type: [string, "null"], format: date-time}
        ended: {type: [string, "null"], format: date-time}
        exit_status: {type: [integer, "null"]}
        cpu_s: {type: [number, "null"]}
        peak_memory_bytes: {type: [integer, "null"]}
    JobEvent:
      type: object
      additionalProperties: false
      required: [at_ms, event, attempt, text]
      properties:
        at_ms: {type: integer}
        event: {type: string}
        attempt: {type: integer}
        text: {type: string}
    JobEfficiency:
      type: object
      additionalProperties: false
      required: [text, cpus, memory, time, run_ms, cpu_us, peak_memory_kib, suggestions]
      properties:
        text: {type: string}
        cpus: {type: [number, "null"], description: 'Used over held, where 1 is all'}
        memory: {type: [number, "null"], description: 'Used over held, where 1 is all'}
        time: {type: [number, "null"], description: 'Used over held, where 1 is all'}
        run_ms: {type: integer}
        cpu_us: {type: integer}
        peak_memory_kib: {type: integer}
        suggestions: {type: array, items: {type: string}}
    JobDetail:
      type: object
      additionalProperties: false
      required: [job, name, user, state, partition, account, node_count, cpus, memory_bytes, gpus, run_s, time_limit_s,
        submitted, started, ended, exit_status, reason, nodes, note, id, array_id, attempt, qos, priority, dialect,
        command, work_folder, output, error, comment, dependency, reservation, held, interactive, steps, attempts,
        timeline, efficiency, task_counts]
      properties:
        job: {type: string, description: 'As commands show it: 12, 12_3 or 12_[4-9]'}
        name: {type: string}
        user: {type: string}
        state: {$ref: '#/components/schemas/JobState'}
        partition: {type: [string, "null"]}
        account: {type: [string, "null"]}
        node_count: {type: integer}
        cpus: {type: integer}
        memory_bytes: {type: [integer, "null"]}
        gpus: {type: integer}
        run_s: {type: integer}
        time_limit_s: {type: [integer, "null"]}
        submitted: {type: [string, "null"], format: date-time}
        started: {type: [string, "null"], format: date-time}
        ended: {type: [string, "null"], format: date-time}
        exit_status: {type: [integer, "null"]}
        reason: {type: [string, "null"], description: Slurm's word for it}
        nodes: {type: [string, "null"], description: A host list}
        note: {type: [string, "null"], description: 'Why it waits or failed, in a few words'}
        id: {type: integer, description: 'Of its own record, unique among rows'}
        array_id: {type: [integer, "null"]}
        attempt: {type: integer, description: From 0}
        qos: {type: [string, "null"]}
        priority: {type: integer}
        dialect: {type: string, enum: [slurm, pbs, sge]}
        command: {type: [string, "null"]}
        work_folder: {type: [string, "null"]}
        output: {type: [string, "null"]}
        error: {type: [string, "null"]}
        comment: {type: [string, "null"]}
        dependency: {type: [string, "null"]}
        reservation: {type: [string, "null"]}
        held: {type: boolean}
        interactive: {type: boolean}
        steps: {type: array, items: {$ref: '#/components/schemas/JobStep'}}
        attempts:
          type: array
          items: {$ref: '#/components/schemas/Job'}
          description: Oldest first, with the present one
        timeline: {type: array, items: {$ref: '#/components/schemas/JobEvent'}}
        efficiency:
          oneOf:
            - {$ref: '#/components/schemas/JobEfficiency'}
            - {type: "null"}
          description: Once it has ended
        task_counts:
          type: object
          additionalProperties: {type: integer}
          description: 'Of an array: its tasks by state'
    JobStart:
      type: object
      properties:
        kind: {type: string}
        start_ms: {type: integer}
        text: {type: string}
    JobReason:
      type: object
      required: [text]
      properties: {text: {type: string}, kind: {type: string}}
    JobAdvice:
      type: object
      additionalProperties: false
      required: [text, commands, start]
      properties:
        text: {type: string}
        commands: {type: array, items: {type: string}}
        start: {$ref: '#/components/schemas/JobStart'}
    JobHeadline:
      type: object
      additionalProperties: false
      required: [job, state, text]
      properties:
        job: {type: string}
        state: {type: string}
        text: {type: string}
    JobArrayStory:
      type: object
      additionalProperties: false
      required: [text, counts, tasks]
      properties:
        text: {type: string}
        counts: {type: object, additionalProperties: {type: integer}}
        tasks: {type: array, items: {$ref: '#/components/schemas/JobHeadline'}}
    JobStory:
      type: object
      additionalProperties: false
      properties:
        job: {type: string}
        state: {type: string}
        text: {type: string}
        array: {$ref: '#/components/schemas/JobArrayStory'}
        reasons: {type: array, items: {$ref: '#/components/schemas/JobReason'}}
        start: {$ref: '#/components/schemas/JobStart'}
        advice: {type: array, items: {$ref: '#/components/schemas/JobAdvice'}}
        notes: {type: array, items: {type: string}}
        timeline: {type: array, items: {$ref: '#/components/schemas/JobEvent'}}
        efficiency: {$ref: '#/components/schemas/JobEfficiency'}
    JobScript:
      type: object
      additionalProperties: false
      required: [script]
      properties: {script: {type: string}}
    JobEnd:
      type: object
      additionalProperties: false
      required: [ended, exit_status]
      properties:
        ended: {type: boolean, description: False if the time ran out first}
        exit_status: {type: [integer, "null"], description: The highest among its tasks}
    JobFailure:
      type: object
      additionalProperties: false
      required: [job, message]
      properties: {job: {type: [string, "null"]}, message: {type: string}}
    JobsChanged:
      type: object
      additionalProperties: false
      required: [count, failures, warnings]
      properties:
        count: {type: integer, description: How many records changed}
        failures: {type: array, items: {$ref: '#/components/schemas/JobFailure'}}
        warnings: {type: array, items: {type: string}}
    Submission:
      type: object
      additionalProperties: false
      properties:
        script:
          type: string
          minLength: 1
          description: Its text. Give one of script, path and command
        path: {type: string, minLength: 1, description: 'A script in a file. This, folder, output and error may start with ~/'}
        command: {type: string, minLength: 1, description: A line for /bin/sh}
        arguments: {type: array, items: {type: string}, description: For the script at `path`}
        dialect:
          type: string
          enum: [slurm, pbs, sge]
          description: By default, that of its directives
        folder:
          type: string
          minLength: 1
          description: Where it is submitted from, by default your home
        environment:
          type: object
          additionalProperties: {type: string}
          description: Added to your login environment
        name: {type: string, minLength: 1}
        partition: {type: string, minLength: 1}
        account: {type: string, minLength: 1}
        qos: {type: string, minLength: 1}
        reservation: {type: string, minLength: 1}
        output: {type: string, minLength: 1}
        error: {type: string, minLength: 1}
        time_limit_s: {type: integer, minimum: 1}
        cpus: {type: integer, minimum: 1, description: For each task}
        memory_mib: {type: integer, minimum: 1, description: On each node}
        gpus: {type: string, minLength: 1, description: 'On each node, as 2 or v100:2'}
        nodes: {type: integer, minimum: 1}
        tasks: {type: integer, minimum: 1}
        features: {type: string, minLength: 1}
        array: {type: string, minLength: 1, description: As in 1-100%10}
        after: {type: array, items: {type: string}, description: Jobs that must succeed first}
        hold: {type: boolean}
        options:
          type: array
          items: {type: string}
          description: Further words for sbatch or qsub, which are read as options
    Submitted:
      type: object
      additionalProperties: false
      required: [job, id, warnings]
      properties:
        job: {type: string}
        id: {type: integer}
        warnings: {type: array, items: {type: string}}
    JobForecast:
      type: object
      additionalProperties: false
      required: [start, wait_s, partition, nodes, cpus, warnings]
      properties:
        start:
          type: [string, "null"]
          format: date-time
          description: Null if it cannot be foreseen
        wait_s: {type: [integer, "null"]}
        partition: {type: [string, "null"]}
        nodes: {type: [string, "null"]}
        cpus: {type: [integer, "null"]}
        warnings: {type: array, items: {type: string}}
    ScriptVerdict:
      type: object
      additionalProperties: false
      required: [file, sound, dialect, name, nodes, tasks, cpus, time_limit_s, errors, warnings]
      properties:
        file: {type: string}
        sound: {type: boolean}
        dialect: {type: [string, "null"]}
        name: {type: [string, "null"]}
        nodes: {type: [integer, "null"]}
        tasks: {type: [integer, "null"]}
        cpus: {type: [integer, "null"]}
        time_limit_s: {type: [integer, "null"]}
        errors: {type: array, items: {type: string}}
        warnings: {type: array, items: {type: string}}
    JobPriority:
      type: object
      additionalProperties: false
      required: [job, name, user, state, partition, account, node_count, cpus, memory_bytes, gpus, run_s, time_limit_s,
        submitted, started, ended, exit_status, reason, nodes, note, id, array_id, attempt, qos, priority, tier,
        over_share, overdue, predicted_s]
      properties:
        job: {type: string, description: 'As commands show it: 12, 12_3 or 12_[4-9]'}
        name: {type: string}
        user: {type: string}
        state: {$ref: '#/components/schemas/JobState'}
        partition: {type: [string, "null"]}
        account: {type: [string, "null"]}
        node_count: {type: integer}
        cpus: {type: integer}
        memory_bytes: {type: [integer, "null"]}
        gpus: {type: integer}
        run_s: {type: integer}
        time_limit_s: {type: [integer, "null"]}
        submitted: {type: [string, "null"], format: date-time}
        started: {type: [string, "null"], format: date-time}
        ended: {type: [string, "null"], format: date-time}
        exit_status: {type: [integer, "null"]}
        reason: {type: [string, "null"], description: Slurm's word for it}
        nodes: {type: [string, "null"], description: A host list}
        note: {type: [string, "null"], description: 'Why it waits or failed, in a few words'}
        id: {type: integer, description: 'Of its own record, unique among rows'}
        array_id: {type: [integer, "null"]}
        attempt: {type: integer, description: From 0}
        qos: {type: [string, "null"]}
        priority: {type: integer}
        tier: {type: [integer, "null"], description: Higher goes first}
        over_share: {type: [boolean, "null"]}
        overdue:
          type: [string, "null"]
          format: date-time
          description: When it goes ahead for having waited
        predicted_s: {type: [integer, "null"]}
    JobPriorityList:
      type: object
      additionalProperties: false
      required: [items, next, total, counts]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/JobPriority'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
        counts: {type: object, additionalProperties: {type: integer}}
    Done:
      type: object
      additionalProperties: false
      required: [message, warnings]
      properties:
        message: {type: string, description: What the command printed}
        warnings: {type: array, items: {type: string}}
    Crontab:
      type: object
      additionalProperties: false
      required: [text]
      properties: {text: {type: string}}
