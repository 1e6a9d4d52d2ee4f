# What changes while it is watched: events, a job's output and use, charts, status and metrics.
paths:
  /api/v1/events:
    get:
      operationId: follow_events
      summary: Follow the cluster's changes, as server-sent events
      description: >-
        `x-events` gives each event's data, which is one line of JSON. List what you show when
        `resync` comes; every later change is then told, a few times a second. The first event is
        `resync`, `resumed` or `down`. Only `jobs` is subject to `mine` and `job`.
      tags: [live]
      parameters:
        - name: topics
          in: query
          description: By default all. The other events always come.
          schema: {type: array, items: {type: string, enum: [jobs, nodes, notices, maintenance]}}
        - name: mine
          in: query
          description: Only your own jobs
          schema: {type: boolean}
        - name: job
          in: query
          description: Only the job of this `id`, or the tasks of this array
          schema: {type: integer, minimum: 1}
        - name: Last-Event-ID
          in: header
          description: Where to resume, if that is still possible
          schema: {type: string, maxLength: 64}
      x-events:
        resync: {$ref: "#/components/schemas/ResyncEvent"}
        resumed: {$ref: "#/components/schemas/BareEvent"}
        down: {$ref: "#/components/schemas/DownEvent"}
        jobs: {$ref: "#/components/schemas/JobsEvent"}
        nodes: {$ref: "#/components/schemas/NodesEvent"}
        notices: {$ref: "#/components/schemas/BareEvent"}
        maintenance: {$ref: "#/components/schemas/BareEvent"}
      responses:
        "200":
          description: A stream that lasts as long as the credential
          content:
            text/event-stream:
              schema: {type: string}
  /api/v1/jobs/{job}/output:
    get:
      operationId: read_job_output
      summary: Read up to 256 KiB of a job's output
      tags: [live]
      parameters:
        - {$ref: "#/components/parameters/watched_job"}
        - name: stream
          in: query
          schema: {type: string, enum: [stdout, stderr], default: stdout}
        - name: offset
          in: query
          description: In bytes. By default the start
          schema: {type: integer, minimum: 0}
        - {$ref: "#/components/parameters/last_lines"}
      responses:
        "200":
          description: A piece, which is empty if the file does not exist
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OutputPiece"}
  /api/v1/jobs/{job}/output/events:
    get:
      operationId: follow_job_output
      summary: Follow a job's output and errors as they grow, as server-sent events
      description: >-
        It waits for a job that has not started. Close the stream at `end` or `failure`, or a
        browser opens it again.
      tags: [live]
      parameters:
        - {$ref: "#/components/parameters/watched_job"}
        - name: stream
          in: query
          description: By default both
          schema: {type: string, enum: [stdout, stderr]}
        - name: offset
          in: query
          description: In bytes, with `stream`. By default the start
          schema: {type: integer, minimum: 0}
        - {$ref: "#/components/parameters/last_lines"}
        - name: Last-Event-ID
          in: header
          description: Where to resume, in place of `offset` and `lines`
          schema: {type: string, maxLength: 64, pattern: "^[0-9]{1,18},[0-9]{1,18}$"}
      x-events:
        output: {$ref: "#/components/schemas/OutputPiece"}
        end: {$ref: "#/components/schemas/OutputEnd"}
        failure: {$ref: "#/components/schemas/Error"}
      responses:
        "200":
          description: A stream that ends with the job
          content:
            text/event-stream:
              schema: {type: string}
  /api/v1/jobs/{job}/series:
    get:
      operationId: get_job_series
      summary: A job's CPU and memory over time, summed over its nodes
      description: For its owner and the staff. It is of the latest attempt that started.
      tags: [live]
      parameters:
        - {$ref: "#/components/parameters/watched_job"}
      responses:
        "200":
          description: The lists are empty until the job has run for some seconds
          content:
            application/json:
              schema: {$ref: "#/components/schemas/JobSeries"}
  /api/v1/trends:
    get:
      operationId: get_trends
      summary: Utilisation and waiting times over a period
      tags: [live]
      parameters:
        - name: period_s
          in: query
          schema: {type: integer, minimum: 60, maximum: 315576000, default: 604800}
        - name: until_s
          in: query
          description: The period's end, in seconds since 1970. By default now
          schema: {type: integer, minimum: 1, maximum: 99999999999}
        - {name: partition, in: query, schema: {type: string, minLength: 1, maxLength: 255}}
        - name: condo
          in: query
          description: What ran on its nodes
          schema: {type: string, minLength: 1, maxLength: 255}
      responses:
        "200":
          description: One number of each list for each step
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Trends"}
  /api/v1/status:
    get:
      operationId: get_status
      summary: How the cluster is, with no user's or job's name
      tags: [live]
      x-access: public
      responses:
        "200":
          description: It is given while the controller is down, too
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ClusterStatus"}
  /api/v1/health:
    get:
      operationId: get_health
      summary: Whether the controller answers and takes work
      tags: [live]
      x-access: public
      responses:
        "200":
          description: It does
          content:
            application/json:
              schema: {$ref: "#/components/schemas/HealthCheck"}
        "503":
          description: It does not
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
  /api/v1/metrics:
    get:
      operationId: get_metrics
      summary: Metrics for Prometheus
      tags: [live]
      responses:
        "200":
          description: In the text format, version 0.0.4
          content:
            text/plain:
              schema: {type: string}
components:
  parameters:
    watched_job:
      name: job
      in: path
      required: true
      description: An id such as 12, or a task such as 12_3
      schema: {type: string, maxLength: 64}
      example: "1"
    last_lines:
      name: lines
      in: query
      description: Begin with the last lines, in place of an offset. At most the last 4 MiB count
      schema: {type: integer, minimum: 0}
  schemas:
    BareEvent:
      description: >-
        At `notices`, list yours again; some were sent, perhaps to others. At `maintenance`, a
        reservation was changed, opened or closed, which may also change its nodes' states.
      type: object
      additionalProperties: false
    ResyncEvent:
      type: object
      additionalProperties: false
      required: [cause]
      properties:
        cause:
          type: string
          enum: [opened, missed, reconnected, site]
          description: With `site`, the site file was reloaded
    DownEvent:
      description: The controller does not answer. The stream stays open, and `resync` follows.
      type: object
      additionalProperties: false
      required: [message]
      properties:
        message: {type: string}
    JobsEvent:
      type: object
      additionalProperties: false
      required: [items, total]
      properties:
        items:
          type: array
          description: >-
            If too many changed, only some, with your own first; then `total` is greater than
            their number, and a list should be fetched again
          items: {$ref: "#/components/schemas/JobUpdate"}
        total: {type: integer}
    JobUpdate:
      description: The same keys as in a Job. A waiting job's reason changes without an event.
      type: object
      additionalProperties: false
      required: [id, job, array_id, name, user, state, partition, nodes, started, ended]
      properties:
        id: {type: integer}
        job: {type: string}
        array_id: {type: [integer, "null"]}
        name: {type: string}
        user: {type: string}
        state:
          type: string
          enum: [waiting, running, suspended, stopping, completed, failed, cancelled, timed out,
                 node lost, too late, requeued, out of memory, preempted]
        partition: {type: string}
        nodes: {type: [string, "null"]}
        started: {type: [string, "null"], format: date-time}
        ended: {type: [string, "null"], format: date-time}
    NodesEvent:
      type: object
      additionalProperties: false
      required: [items, total]
      properties:
        items:
          type: array
          description: If too many changed, only some, as in a JobsEvent
          items: {$ref: "#/components/schemas/NodeUpdate"}
        total: {type: integer}
    NodeUpdate:
      description: The same keys as in a Node.
      type: object
      additionalProperties: false
      required: [name, state, reason, used_cpus, used_memory_bytes, used_gpus, jobs]
      properties:
        name: {type: string}
        state:
          type: string
          enum: [idle, part used, full, reserved, maintenance, draining, drained, silent, down]
        reason: {type: [string, "null"]}
        used_cpus: {type: integer}
        used_memory_bytes: {type: integer}
        used_gpus: {type: integer}
        jobs: {type: integer}
    OutputPiece:
      type: object
      additionalProperties: false
      required: [stream, path, offset, next_offset, size_bytes, restarted, text]
      properties:
        stream:
          type: string
          enum: [stdout, stderr]
          description: Errors that have no file of their own are in stdout
        path: {type: string}
        offset: {type: integer}
        next_offset: {type: integer}
        size_bytes: {type: integer}
        restarted: {type: boolean, description: The file was emptied or replaced}
        text: {type: string, description: What is not UTF-8 becomes U+FFFD}
    OutputEnd:
      type: object
      additionalProperties: false
      required: [state, note]
      properties:
        state: {type: string}
        note: {type: [string, "null"], description: Why there is no output}
    JobSeries:
      type: object
      additionalProperties: false
      required: [running, started, step_s, held_cpus, held_memory_bytes, elapsed_s, cpus,
                 memory_bytes, missing_nodes]
      properties:
        running: {type: boolean, description: "If so, there will be more after `step_s`"}
        started: {type: [string, "null"], format: date-time}
        step_s: {type: integer}
        held_cpus: {type: integer}
        held_memory_bytes: {type: integer}
        elapsed_s: {type: array, items: {type: number}, description: At each step's end}
        cpus: {type: array, items: {type: number}, description: "How many were busy, on average"}
        memory_bytes: {type: array, items: {type: integer}, description: The most that was seen}
        missing_nodes: {type: integer, description: "They did not answer, and are left out"}
    Trends:
      type: object
      additionalProperties: false
      required: [step_s, total_cpus, total_gpus, is_partial, time_s, cpus, guest_cpus, gpus,
                 utilisation, starts, mean_wait_s, longest_wait_s]
      properties:
        step_s: {type: integer}
        total_cpus: {type: integer, description: As the site file now declares}
        total_gpus: {type: integer}
        is_partial: {type: boolean, description: Some of the period's jobs have been archived}
        time_s:
          type: array
          items: {type: integer}
          description: Each step's start, in seconds since 1970
        cpus: {type: array, items: {type: number}, description: "Held by jobs, on average"}
        guest_cpus: {type: array, items: {type: number}, description: The part that guests held}
        gpus: {type: array, items: {type: number}}
        utilisation: {type: array, items: {type: number}, description: cpus / total_cpus}
        starts: {type: array, items: {type: integer}}
        mean_wait_s: {type: array, items: {type: [number, "null"]}, description: Of those starts}
        longest_wait_s: {type: array, items: {type: [number, "null"]}}
    HealthCheck:
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: {type: string, enum: [ok]}
    StatusLoad:
      type: object
      additionalProperties: false
      required: [nodes, states, cpus, used_cpus, gpus, used_gpus, memory_bytes, used_memory_bytes]
      properties:
        nodes: {type: integer}
        states:
          type: object
          description: How many nodes are in each state of a NodeUpdate
          additionalProperties: {type: integer}
        cpus: {type: integer}
        used_cpus: {type: integer}
        gpus: {type: integer}
        used_gpus: {type: integer}
        memory_bytes: {type: integer}
        used_memory_bytes: {type: integer}
    ClusterStatus:
      description: While the controller is down, the figures are the last that it gave, if any.
      type: object
      additionalProperties: false
      required: [cluster, state, message, as_of, jobs, load, partitions, filesystems, maintenance]
      properties:
        cluster: {type: string}
        state: {type: string, enum: [up, degraded, maintenance, down]}
        message: {type: string, description: A sentence that says so}
        as_of: {type: [string, "null"], format: date-time}
        jobs:
          type: [object, "null"]
          additionalProperties: false
          required: [running, waiting]
          properties:
            running: {type: integer}
            waiting: {type: integer}
        load:
          anyOf: [{$ref: "#/components/schemas/StatusLoad"}, {type: "null"}]
        partitions:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, load]
            properties:
              name: {type: string}
              load: {$ref: "#/components/schemas/StatusLoad"}
        filesystems:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, state, troubled_nodes]
            properties:
              name: {type: string}
              state: {type: string, enum: [up, degraded]}
              troubled_nodes: {type: integer, description: On which it is missing or hung}
        maintenance:
          type: array
          description: The windows that are open or ahead, soonest first
          items:
            type: object
            additionalProperties: false
            required: [name, purpose, starts, ends, active, nodes]
            properties:
              name: {type: string}
              purpose: {type: string}
              starts: {type: string, format: date-time}
              ends: {type: [string, "null"], format: date-time}
              active: {type: boolean}
              nodes: {type: integer}
