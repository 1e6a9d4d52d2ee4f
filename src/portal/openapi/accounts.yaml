# Accounts, limits, shares and usage.
paths:
  /api/v1/entitlements:
    get:
      operationId: get_entitlements
      tags: [accounts]
      summary: Tell where you may submit, and the limits that bind you. All that apply bind
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/Entitlements'}}
  /api/v1/accounts:
    get:
      operationId: list_accounts
      tags: [accounts]
      summary: List the accounts, each before those under it
      parameters:
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/AccountList'}}
    post:
      operationId: create_account
      tags: [accounts]
      summary: Add an account
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name]
              properties:
                name: {type: string, minLength: 1}
                parent: {type: string}
                description: {type: string}
                organization: {type: string}
                opportunistic: {type: boolean}
                budget_cpu_s: {type: integer, minimum: 0, description: A hard budget. 0 removes it}
                add_coordinators: {type: array, items: {type: string}, description: That of a group starts with
                    @}
                share: {type: integer, minimum: 1, maximum: 2000000000}
                qos: {type: array, items: {type: string}}
                default_qos: {type: string}
                limits: {type: array, items: {$ref: '#/components/schemas/LimitChange'}}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {name: lattice, parent: physics}
      responses:
        '201':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/accounts/{account}:
    patch:
      operationId: update_account
      tags: [accounts]
      summary: Change one
      parameters:
        - name: account
          in: path
          required: true
          schema: {type: string}
          example: lattice
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                parent: {type: string}
                description: {type: string}
                organization: {type: string}
                opportunistic: {type: boolean}
                budget_cpu_s: {type: integer, minimum: 0, description: A hard budget. 0 removes it}
                add_coordinators: {type: array, items: {type: string}, description: That of a group starts with
                    @}
                share: {type: integer, minimum: 1, maximum: 2000000000}
                qos: {type: array, items: {type: string}}
                default_qos: {type: string}
                limits: {type: array, items: {$ref: '#/components/schemas/LimitChange'}}
                remove_coordinators: {type: array, items: {type: string}}
                reset_usage: {type: boolean}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {description: Lattice QCD}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
    delete:
      operationId: delete_account
      tags: [accounts]
      summary: Remove one, with its members
      parameters:
        - name: account
          in: path
          required: true
          schema: {type: string}
          example: lattice
        - name: reason
          in: query
          description: Why, for the audit log
          schema: {type: string}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/accounts/{account}/members:
    post:
      operationId: add_account_member
      tags: [accounts]
      summary: Add a user, or with @ a group
      parameters:
        - name: account
          in: path
          required: true
          schema: {type: string}
          example: physics
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name]
              properties:
                name: {type: string, minLength: 1}
                share: {type: integer, minimum: 1, maximum: 2000000000}
                qos: {type: array, items: {type: string}}
                default_qos: {type: string}
                limits: {type: array, items: {$ref: '#/components/schemas/LimitChange'}}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {name: bob}
      responses:
        '201':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/accounts/{account}/members/{member}:
    patch:
      operationId: update_account_member
      tags: [accounts]
      summary: Change a membership
      parameters:
        - name: account
          in: path
          required: true
          schema: {type: string}
          example: physics
        - {name: member, in: path, required: true, schema: {type: string}, example: bob}
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                share: {type: integer, minimum: 1, maximum: 2000000000}
                qos: {type: array, items: {type: string}}
                default_qos: {type: string}
                limits: {type: array, items: {$ref: '#/components/schemas/LimitChange'}}
                reset_usage: {type: boolean}
                reason: {type: string, description: 'Why, for the audit log'}
            example:
              limits:
                - {scope: each_user, kind: running_jobs, value: 50}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
    delete:
      operationId: delete_account_member
      tags: [accounts]
      summary: End one
      parameters:
        - name: account
          in: path
          required: true
          schema: {type: string}
          example: physics
        - {name: member, in: path, required: true, schema: {type: string}, example: bob}
        - name: reason
          in: query
          description: Why, for the audit log
          schema: {type: string}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/users:
    get:
      operationId: list_users
      tags: [accounts]
      summary: List the users whom accounts name
      parameters:
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/AccountUserList'}}
  /api/v1/users/{user}:
    patch:
      operationId: update_user
      tags: [accounts]
      summary: Change a user's default account or limits
      parameters:
        - {name: user, in: path, required: true, schema: {type: string}, example: bob}
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                default_account: {type: string}
                limits: {type: array, items: {$ref: '#/components/schemas/LimitChange'}}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {limits: [{scope: each_user, kind: cpus, value: 512}]}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
    delete:
      operationId: delete_user
      tags: [accounts]
      summary: Remove a user from every account
      parameters:
        - {name: user, in: path, required: true, schema: {type: string}, example: bob}
        - name: reason
          in: query
          description: Why, for the audit log
          schema: {type: string}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/qos:
    get:
      operationId: list_qos
      tags: [accounts]
      summary: List the qualities of service
      parameters:
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/QosList'}}
    post:
      operationId: create_qos
      tags: [accounts]
      summary: Add one
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name]
              properties:
                name: {type: string, minLength: 1}
                description: {type: string}
                priority: {type: integer, minimum: 0, maximum: 1000000000}
                usage_factor: {type: number}
                preempts: {type: array, items: {type: string}}
                preempt: {type: string, enum: [requeue, suspend, cancel]}
                min_run_s: {type: integer, minimum: 0}
                grace_s: {type: integer, minimum: 0}
                limits: {type: array, items: {$ref: '#/components/schemas/LimitChange'}}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {name: short, priority: 10}
      responses:
        '201':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/qos/{qos}:
    patch:
      operationId: update_qos
      tags: [accounts]
      summary: Change one
      parameters:
        - {name: qos, in: path, required: true, schema: {type: string}, example: short}
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                description: {type: string}
                priority: {type: integer, minimum: 0, maximum: 1000000000}
                usage_factor: {type: number}
                preempts: {type: array, items: {type: string}}
                preempt: {type: string, enum: [requeue, suspend, cancel]}
                min_run_s: {type: integer, minimum: 0}
                grace_s: {type: integer, minimum: 0}
                limits: {type: array, items: {$ref: '#/components/schemas/LimitChange'}}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {limits: [{scope: each_job, kind: time_s, value: 3600}]}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
    delete:
      operationId: delete_qos
      tags: [accounts]
      summary: Remove one
      parameters:
        - {name: qos, in: path, required: true, schema: {type: string}, example: short}
        - name: reason
          in: query
          description: Why, for the audit log
          schema: {type: string}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/shares:
    get:
      operationId: list_shares
      tags: [accounts]
      summary: List the fair share tree
      parameters:
        - {name: mine, in: query, description: Only your own rows, schema: {type: boolean}}
        - {name: user, in: query, schema: {type: string}}
        - {name: account, in: query, schema: {type: string}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/ShareList'}}
  /api/v1/usage:
    get:
      operationId: get_usage
      tags: [accounts]
      summary: Add up what jobs held in a period, largest first
      parameters:
        - name: since
          in: query
          description: As in 2030-01-31T08:00:00Z, or as the commands take it, or an age such as 30d, which is the
            default
          schema: {type: string}
          example: 7d
        - {name: until, in: query, schema: {type: string}}
        - name: by
          in: query
          description: By default both
          schema: {type: string, enum: [account, user, both, size]}
        - {name: user, in: query, schema: {type: string}}
        - {name: account, in: query, schema: {type: string}}
        - {name: partition, in: query, schema: {type: string}}
        - {name: qos, in: query, schema: {type: string}}
        - {name: mine, in: query, schema: {type: boolean}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/UsageRowList'}}
components:
  schemas:
    Limit:
      type: object
      additionalProperties: false
      required: [scope, kind, value, used]
      properties:
        scope: {type: string, enum: [total, each_user, each_account, each_job, least_for_a_job]}
        kind:
          type: string
          enum: [running_jobs, queued_jobs, cpus, nodes, memory_mib, gpus, cpu_minutes, time_s]
        value: {type: integer}
        used: {type: [integer, "null"], description: 'Of a total, or by you'}
    LimitChange:
      type: object
      additionalProperties: false
      required: [scope, kind, value]
      properties:
        scope: {type: string, enum: [total, each_user, each_account, each_job, least_for_a_job]}
        kind:
          type: string
          enum: [running_jobs, queued_jobs, cpus, nodes, memory_mib, gpus, cpu_minutes, time_s]
        value: {type: integer, minimum: -1, description: -1 removes it}
    Budget:
      type: object
      additionalProperties: false
      required: [cpu_s, spent_cpu_s, promised_cpu_s, hard, period_start, period_end]
      properties:
        cpu_s: {type: integer}
        spent_cpu_s: {type: integer}
        promised_cpu_s: {type: integer}
        hard: {type: boolean}
        period_start: {type: [string, "null"], format: date-time}
        period_end: {type: [string, "null"], format: date-time}
    SubmitAccount:
      type: object
      additionalProperties: false
      required: [name, default, qos, default_qos, budget, limits]
      properties:
        name: {type: string}
        default: {type: boolean}
        qos: {type: array, items: {type: string}}
        default_qos: {type: [string, "null"]}
        budget:
          oneOf:
            - {$ref: '#/components/schemas/Budget'}
            - {type: "null"}
          description: The nearest above it
        limits:
          type: array
          items: {$ref: '#/components/schemas/Limit'}
          description: Of it, of the accounts above it, and of your membership
    SubmitQos:
      type: object
      additionalProperties: false
      required: [name, description, priority, limits]
      properties:
        name: {type: string}
        description: {type: [string, "null"]}
        priority: {type: integer}
        limits: {type: array, items: {$ref: '#/components/schemas/Limit'}}
    SubmitPartition:
      type: object
      additionalProperties: false
      required: [name, default, guest, condo, nodes, node_count, cpus, used_cpus, gpus, used_gpus, most_cpus, most_memory_bytes,
        most_gpus, gpu_types, features, default_time_s, max_time_s, min_time_s, min_nodes, max_nodes, default_memory_per_cpu_bytes,
        priority, whole_nodes, users, groups, limits]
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
        limits: {type: array, items: {$ref: '#/components/schemas/Limit'}}
    Entitlements:
      type: object
      additionalProperties: false
      required: [may_submit, refusal, partitions, accounts, qos, limits]
      properties:
        may_submit: {type: boolean}
        refusal: {type: [string, "null"], description: Why not}
        partitions: {type: array, items: {$ref: '#/components/schemas/SubmitPartition'}}
        accounts:
          type: array
          items: {$ref: '#/components/schemas/SubmitAccount'}
          description: Empty on a site with none
        qos: {type: array, items: {$ref: '#/components/schemas/SubmitQos'}}
        limits:
          type: array
          items: {$ref: '#/components/schemas/Limit'}
          description: Your own, in every account
    AccountMember:
      type: object
      additionalProperties: false
      required: [name, share, qos, default_qos, limits, in_site_file]
      properties:
        name: {type: string, description: That of a group starts with @}
        share: {type: integer}
        qos: {type: array, items: {type: string}}
        default_qos: {type: [string, "null"]}
        limits: {type: array, items: {$ref: '#/components/schemas/Limit'}}
        in_site_file: {type: boolean}
    Account:
      type: object
      additionalProperties: false
      required: [name, parent, description, organization, share, opportunistic, budget, limits, qos, default_qos,
        coordinators, members, in_site_file]
      properties:
        name: {type: string}
        parent: {type: [string, "null"]}
        description: {type: [string, "null"]}
        organization: {type: [string, "null"]}
        share: {type: integer}
        opportunistic: {type: boolean}
        budget:
          oneOf:
            - {$ref: '#/components/schemas/Budget'}
            - {type: "null"}
        limits: {type: array, items: {$ref: '#/components/schemas/Limit'}}
        qos: {type: array, items: {type: string}}
        default_qos: {type: [string, "null"]}
        coordinators: {type: array, items: {type: string}}
        members: {type: array, items: {$ref: '#/components/schemas/AccountMember'}}
        in_site_file: {type: boolean}
    AccountList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Account'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    AccountUser:
      type: object
      additionalProperties: false
      required: [name, default_account, limits, in_site_file]
      properties:
        name: {type: string}
        default_account: {type: [string, "null"]}
        limits: {type: array, items: {$ref: '#/components/schemas/Limit'}}
        in_site_file: {type: boolean}
    AccountUserList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/AccountUser'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Qos:
      type: object
      additionalProperties: false
      required: [name, description, priority, usage_factor, preempts, preempt, min_run_s, grace_s, limits, in_site_file]
      properties:
        name: {type: string}
        description: {type: [string, "null"]}
        priority: {type: integer}
        usage_factor: {type: number}
        preempts: {type: array, items: {type: string}}
        preempt: {type: string}
        min_run_s: {type: integer}
        grace_s: {type: integer}
        limits: {type: array, items: {$ref: '#/components/schemas/Limit'}}
        in_site_file: {type: boolean}
    QosList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Qos'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Share:
      type: object
      additionalProperties: false
      required: [account, user, depth, shares, share, usage_cpu_s, usage, fair_share, opportunistic, over_share,
        running_jobs, queued_jobs]
      properties:
        account: {type: string}
        user: {type: [string, "null"], description: Null in the account's own row}
        depth: {type: integer}
        shares: {type: integer}
        share: {type: number, description: Its part of the shares of itself and its siblings}
        usage_cpu_s: {type: number, description: Weighted and decayed}
        usage: {type: number, description: Its part of its parent's usage}
        fair_share: {type: [number, "null"], description: 'Of a user: from 0 to 1, which is the best'}
        opportunistic: {type: boolean}
        over_share: {type: boolean}
        running_jobs: {type: integer}
        queued_jobs: {type: integer}
    ShareList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Share'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    UsageRow:
      type: object
      additionalProperties: false
      required: [account, user, size_cpus, attempts, cpu_h, gpu_h, node_h, memory_gib_h, billing_h]
      properties:
        account: {type: [string, "null"]}
        user: {type: [string, "null"]}
        size_cpus: {type: [integer, "null"], description: With by=size}
        attempts: {type: integer}
        cpu_h: {type: number}
        gpu_h: {type: number}
        node_h: {type: number}
        memory_gib_h: {type: number}
        billing_h: {type: number}
    UsageRowList:
      type: object
      additionalProperties: false
      required: [items, next, total, since, until]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/UsageRow'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
