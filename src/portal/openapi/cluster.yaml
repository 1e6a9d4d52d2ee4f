# Nodes, partitions, reservations and the controller.
paths:
  /api/v1/nodes:
    get:
      operationId: list_nodes
      tags: [cluster]
      summary: List the nodes
      parameters:
        - {name: nodes, in: query, description: A host list, schema: {type: string}}
        - {name: state, in: query, schema: {$ref: '#/components/schemas/NodeState'}}
        - {name: partition, in: query, schema: {type: string}}
        - {name: condo, in: query, schema: {type: string}}
        - {name: switch, in: query, schema: {type: string}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/NodeList'}}
  /api/v1/node-map:
    get:
      operationId: get_node_map
      tags: [cluster]
      summary: Give every node in columns, for a live map
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/NodeMap'}}
  /api/v1/nodes/{node}:
    get:
      operationId: get_node
      tags: [cluster]
      summary: Show a node
      parameters:
        - {name: node, in: path, required: true, schema: {type: string}, example: n1}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/Node'}}
    patch:
      operationId: set_node_reason
      tags: [cluster]
      summary: Change why nodes are out of service
      parameters:
        - {name: node, in: path, required: true, schema: {type: string}, example: n1}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [reason]
              properties: {reason: {type: string, minLength: 1}}
            example: {reason: waiting for parts}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/nodes/{node}/drain:
    post:
      operationId: drain_nodes
      tags: [cluster]
      summary: Let nodes take no new jobs. `node` may be a host list
      parameters:
        - {name: node, in: path, required: true, schema: {type: string}, example: n1}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [reason]
              properties: {reason: {type: string, minLength: 1}}
            example: {reason: bad memory}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/nodes/{node}/undrain:
    post:
      operationId: undrain_nodes
      tags: [cluster]
      summary: Let drained nodes take jobs. `node` may be a host list
      parameters:
        - {name: node, in: path, required: true, schema: {type: string}, example: n1}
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
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/nodes/{node}/down:
    post:
      operationId: down_nodes
      tags: [cluster]
      summary: Take nodes out of service, and stop their jobs. `node` may be a host list
      parameters:
        - {name: node, in: path, required: true, schema: {type: string}, example: n1}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [reason]
              properties: {reason: {type: string, minLength: 1}}
            example: {reason: bad memory}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/nodes/{node}/resume:
    post:
      operationId: resume_nodes
      tags: [cluster]
      summary: Return nodes to service. `node` may be a host list
      parameters:
        - {name: node, in: path, required: true, schema: {type: string}, example: n1}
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
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/partitions:
    get:
      operationId: list_partitions
      tags: [cluster]
      summary: List the partitions
      parameters:
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/PartitionList'}}
  /api/v1/licences:
    get:
      operationId: list_licences
      tags: [cluster]
      summary: List the licences
      parameters:
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/LicenceList'}}
  /api/v1/reservations:
    get:
      operationId: list_reservations
      tags: [cluster]
      summary: List the reservations that are not over
      parameters:
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/ReservationList'}}
    post:
      operationId: create_reservation
      tags: [cluster]
      summary: Make a reservation
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [start]
              properties:
                name: {type: string, minLength: 1}
                start:
                  type: string
                  minLength: 1
                  description: As in 2030-01-31T08:00:00Z, or as the commands take it
                end: {type: string, minLength: 1}
                duration_s: {type: integer, minimum: 1}
                nodes: {type: string, minLength: 1, description: 'A host list, or ALL'}
                node_count: {type: integer, minimum: 1}
                core_count: {type: integer, minimum: 1}
                partition: {type: string, minLength: 1}
                features: {type: string, minLength: 1}
                time_zone: {type: string, minLength: 1}
                users: {type: array, items: {type: string}}
                groups: {type: array, items: {type: string}}
                accounts: {type: array, items: {type: string}}
                flags: {type: array, items: {type: string}, description: As for scontrol}
                reason: {type: string, description: 'Why, for the audit log'}
            example:
              name: class
              start: '2090-01-31T08:00:00Z'
              duration_s: 3600
              nodes: n1
              users: [root]
      responses:
        '201':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/reservations/{reservation}:
    patch:
      operationId: update_reservation
      tags: [cluster]
      summary: Change one
      parameters:
        - name: reservation
          in: path
          required: true
          schema: {type: string}
          example: class
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                start:
                  type: string
                  minLength: 1
                  description: As in 2030-01-31T08:00:00Z, or as the commands take it
                end: {type: string, minLength: 1}
                duration_s: {type: integer, minimum: 1}
                nodes: {type: string, minLength: 1, description: 'A host list, or ALL'}
                node_count: {type: integer, minimum: 1}
                core_count: {type: integer, minimum: 1}
                partition: {type: string, minLength: 1}
                features: {type: string, minLength: 1}
                time_zone: {type: string, minLength: 1}
                users: {type: array, items: {type: string}}
                groups: {type: array, items: {type: string}}
                accounts: {type: array, items: {type: string}}
                flags: {type: array, items: {type: string}, description: As for scontrol}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {duration_s: 7200}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
    delete:
      operationId: delete_reservation
      tags: [cluster]
      summary: Delete one
      parameters:
        - name: reservation
          in: path
          required: true
          schema: {type: string}
          example: class
        - name: reason
          in: query
          description: Why, for the audit log
          schema: {type: string}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/pools:
    get:
      operationId: list_pools
      tags: [cluster]
      summary: List the allocations that the cluster has from Slurm, or waits for
      parameters:
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/PoolList'}}
  /api/v1/reload:
    post:
      operationId: reload_site
      tags: [cluster]
      summary: Have the controller read the site file again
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
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/statistics:
    get:
      operationId: get_statistics
      tags: [cluster]
      summary: Show what the controller counts about its own work
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/Statistics'}}
    delete:
      operationId: reset_statistics
      tags: [cluster]
      summary: Show them, and start them afresh
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Statistics'}}
components:
  schemas:
    NodeState:
      type: string
      enum: [idle, part used, full, reserved, maintenance, draining, drained, silent, down]
    Node:
      type: object
      additionalProperties: false
      required: [name, state, reason, reason_since, switch, condo, cpus, used_cpus, guest_cpus, memory_bytes, used_memory_bytes,
        gpus, used_gpus, jobs, gpu_types, features, partitions, filesystems, kernel, os]
      properties:
        name: {type: string}
        state: {$ref: '#/components/schemas/NodeState'}
        reason: {type: [string, "null"]}
        reason_since: {type: [string, "null"], format: date-time}
        switch: {type: [string, "null"]}
        condo: {type: [string, "null"]}
        cpus: {type: integer}
        used_cpus: {type: integer}
        guest_cpus: {type: integer}
        memory_bytes: {type: integer}
        used_memory_bytes: {type: integer}
        gpus: {type: integer}
        used_gpus: {type: integer}
        jobs: {type: integer}
        gpu_types: {type: array, items: {type: string}}
        features: {type: array, items: {type: string}}
        partitions: {type: array, items: {type: string}}
        filesystems: {type: array, items: {type: string}}
        kernel: {type: [string, "null"]}
        os: {type: [string, "null"]}
    NodeList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Node'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Switch:
      type: object
      additionalProperties: false
      required: [name, parent]
      properties: {name: {type: string}, parent: {type: [string, "null"]}}
    NodeMap:
      type: object
      additionalProperties: false
      required: [states, switches, condos, name, state, switch, condo, cpus, used_cpus, guest_cpus, gpus, used_gpus,
        memory_mib, used_memory_mib, jobs, reasons]
      properties:
        states: {type: array, items: {$ref: '#/components/schemas/NodeState'}}
        switches: {type: array, items: {$ref: '#/components/schemas/Switch'}}
        condos: {type: array, items: {type: string}}
        name:
          type: array
          items: {type: string}
          description: This and the rest have an entry for each node
        state: {type: array, items: {type: integer}, description: Positions in `states`}
        switch:
          type: array
          items: {type: integer}
          description: Positions in `switches`, or -1
        condo: {type: array, items: {type: integer}, description: 'Positions in `condos`, or -1'}
        cpus: {type: array, items: {type: integer}}
        used_cpus: {type: array, items: {type: integer}}
        guest_cpus: {type: array, items: {type: integer}}
        gpus: {type: array, items: {type: integer}}
        used_gpus: {type: array, items: {type: integer}}
        memory_mib: {type: array, items: {type: integer}}
        used_memory_mib: {type: array, items: {type: integer}}
        jobs: {type: array, items: {type: integer}}
        reasons:
          type: object
          additionalProperties: {type: string}
          description: By name, of the nodes that have one
    Partition:
      type: object
      additionalProperties: false
      required: [name, default, guest, condo, nodes, node_count, cpus, used_cpus, gpus, used_gpus, most_cpus, most_memory_bytes,
        most_gpus, gpu_types, features, default_time_s, max_time_s, min_time_s, min_nodes, max_nodes, default_memory_per_cpu_bytes,
        priority, whole_nodes, users, groups]
      properties:
        name: {type: string}
        default: {type: boolean}
        guest: {type: boolean}
        condo: {type: [string, "null"], description: If it is the partition of that condo}
        nodes: {type: string}
        node_count: {type: integer}
        cpus: {type: integer}
        used_cpus: {type: integer}
        gpus: {type: integer}
        used_gpus: {type: integer}
        most_cpus: {type: integer, description: On one node}
        most_memory_bytes: {type: integer, description: On one node}
        most_gpus: {type: integer, description: On one node}
        gpu_types: {type: array, items: {type: string}}
        features: {type: array, items: {type: string}}
        default_time_s: {type: [integer, "null"]}
        max_time_s: {type: [integer, "null"]}
        min_time_s: {type: [integer, "null"]}
        min_nodes: {type: [integer, "null"]}
        max_nodes: {type: [integer, "null"]}
        default_memory_per_cpu_bytes: {type: [integer, "null"]}
        priority: {type: integer}
        whole_nodes: {type: boolean}
        users:
          type: array
          items: {type: string}
          description: Who may submit. Everyone, if both are empty
        groups:
          type: array
          items: {type: string}
          description: Who may submit. Everyone, if both are empty
    PartitionList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Partition'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Licence:
      type: object
      additionalProperties: false
      required: [name, total, used]
      properties:
        name: {type: string}
        total: {type: integer}
        used: {type: integer}
    LicenceList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Licence'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Reservation:
      type: object
      additionalProperties: false
      required: [name, active, in_site_file, start, end, time_zone, purpose, partition, nodes, node_count, cpus,
        flags, users, groups, accounts]
      properties:
        name: {type: string}
        active: {type: boolean}
        in_site_file: {type: boolean}
        start: {type: [string, "null"], format: date-time}
        end: {type: [string, "null"], format: date-time}
        time_zone: {type: [string, "null"]}
        purpose: {type: [string, "null"]}
        partition: {type: [string, "null"]}
        nodes: {type: string}
        node_count: {type: integer}
        cpus: {type: integer}
        flags: {type: array, items: {type: string}}
        users:
          type: array
          items: {type: string}
          description: One that is denied starts with -
        groups:
          type: array
          items: {type: string}
          description: One that is denied starts with -
        accounts:
          type: array
          items: {type: string}
          description: One that is denied starts with -
    ReservationList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Reservation'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Pool:
      type: object
      additionalProperties: false
      required: [pool, state, slurm_job, nodes, hosts, cpus, jobs, until, message]
      properties:
        pool: {type: string}
        state: {type: string}
        slurm_job: {type: [integer, "null"]}
        nodes: {type: [string, "null"]}
        hosts: {type: [string, "null"]}
        cpus: {type: [integer, "null"]}
        jobs: {type: [integer, "null"]}
        until: {type: [string, "null"], format: date-time}
        message: {type: [string, "null"]}
    PoolList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Pool'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Timing:
      type: object
      additionalProperties: false
      required: [count, total_us, last_us, most_us]
      properties:
        count: {type: integer}
        total_us: {type: integer}
        last_us: {type: integer}
        most_us: {type: integer}
    Statistics:
      type: object
      additionalProperties: false
      required: [since, jobs_submitted, jobs_started, jobs_completed, jobs_cancelled, jobs_failed, jobs_pending,
        jobs_running, passes, queue_length, backfilled, changes_committed, cycles, commits, calls_by_kind, calls_by_user]
      properties:
        since: {type: [string, "null"], format: date-time}
        jobs_submitted: {type: integer}
        jobs_started: {type: integer}
        jobs_completed: {type: integer}
        jobs_cancelled: {type: integer}
        jobs_failed: {type: integer}
        jobs_pending: {type: integer}
        jobs_running: {type: integer}
        passes: {type: integer}
        queue_length: {type: integer}
        backfilled: {type: integer}
        changes_committed: {type: integer}
        cycles: {$ref: '#/components/schemas/Timing'}
        commits: {$ref: '#/components/schemas/Timing'}
        calls_by_kind: {type: object, additionalProperties: {$ref: '#/components/schemas/Timing'}}
        calls_by_user: {type: object, additionalProperties: {$ref: '#/components/schemas/Timing'}}
  parameters:
    long_limit:
      name: limit
      in: query
      description: The most items to give
      schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}
