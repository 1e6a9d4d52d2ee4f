# Condos, upkeep, the inventory, the audit log and notices.
paths:
  /api/v1/condos:
    get:
      operationId: list_condos
      tags: [fleet]
      summary: List the condos, their terms for guests, and their use now
      parameters:
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/CondoList'}}
  /api/v1/condos/{condo}/members:
    get:
      operationId: list_condo_members
      tags: [fleet]
      summary: List a condo's people
      parameters:
        - {name: condo, in: path, required: true, schema: {type: string}, example: lab}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/CondoPersonList'}}
    post:
      operationId: add_condo_members
      tags: [fleet]
      summary: Add members
      parameters:
        - {name: condo, in: path, required: true, schema: {type: string}, example: lab}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [users]
              properties:
                users: {type: array, items: {type: string}}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {users: [bob]}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/condos/{condo}/members/{user}:
    delete:
      operationId: remove_condo_member
      tags: [fleet]
      summary: Remove one
      parameters:
        - {name: condo, in: path, required: true, schema: {type: string}, example: lab}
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
  /api/v1/condo-report:
    get:
      operationId: get_condo_report
      tags: [fleet]
      summary: Show what owners used, lent and borrowed
      parameters:
        - {name: condo, in: query, schema: {type: string}}
        - name: period
          in: query
          description: As 2030, 2030-Q2 or 2030-04. By default this month
          schema: {type: string}
        - name: since
          in: query
          description: As in 2030-01-31T08:00:00Z, or as the commands take it, or an age
          schema: {type: string}
        - {name: until, in: query, schema: {type: string}}
        - {name: by, in: query, schema: {type: string, enum: [month, quarter, year]}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/CondoPeriodList'}}
  /api/v1/maintenance:
    get:
      operationId: list_maintenance
      tags: [fleet]
      summary: List the windows that are not over
      parameters:
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/MaintenanceWindowList'}
    post:
      operationId: add_maintenance
      tags: [fleet]
      summary: Declare a window in which nodes run no jobs
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [start, reason]
              properties:
                name: {type: string, minLength: 1}
                start:
                  type: string
                  minLength: 1
                  description: As in 2030-01-31T08:00:00Z, or as the commands take it
                end: {type: string, minLength: 1}
                duration_s: {type: integer, minimum: 1}
                nodes: {type: string, minLength: 1, description: By default all}
                repeat: {type: string, enum: [never, hourly, daily, weekdays, weekends, weekly]}
                time_zone: {type: string, minLength: 1}
                running_jobs:
                  type: string
                  enum: [refuse, finish, requeue]
                  description: If jobs would run into it
                reason: {type: string, minLength: 1, description: Which users will see}
            example:
              name: upgrade
              start: '2090-03-01T08:00:00Z'
              duration_s: 28800
              reason: new switches
      responses:
        '201':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/maintenance/{window}:
    patch:
      operationId: change_maintenance
      tags: [fleet]
      summary: Change one
      parameters:
        - {name: window, in: path, required: true, schema: {type: string}, example: upgrade}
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
                nodes: {type: string, minLength: 1, description: By default all}
                repeat: {type: string, enum: [never, hourly, daily, weekdays, weekends, weekly]}
                time_zone: {type: string, minLength: 1}
                running_jobs:
                  type: string
                  enum: [refuse, finish, requeue]
                  description: If jobs would run into it
                reason: {type: string, description: 'Why, for the audit log'}
            example: {duration_s: 14400}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
    delete:
      operationId: end_maintenance
      tags: [fleet]
      summary: End one now, or call it off
      parameters:
        - {name: window, in: path, required: true, schema: {type: string}, example: upgrade}
        - name: reason
          in: query
          description: Why, for the audit log
          schema: {type: string}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/reboots:
    get:
      operationId: list_reboots
      tags: [fleet]
      summary: List the reboots that are not finished
      parameters:
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/RebootList'}}
    post:
      operationId: start_reboots
      tags: [fleet]
      summary: Reboot nodes as they go idle, a few at a time
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [nodes]
              properties:
                nodes: {type: string, minLength: 1, description: 'A host list, or all'}
                at_once: {type: integer, minimum: 1}
                drain: {type: string, enum: [in-turn, now, never]}
                then: {type: string, enum: [as-before, resume, down]}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {nodes: n1, drain: never}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/reboots/{node}:
    delete:
      operationId: cancel_reboots
      tags: [fleet]
      summary: Withdraw reboots that have not been issued
      parameters:
        - {name: node, in: path, required: true, schema: {type: string}, example: n1}
        - name: reason
          in: query
          description: Why, for the audit log
          schema: {type: string}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/advisories:
    get:
      operationId: list_advisories
      tags: [fleet]
      summary: List the security advisories that have no fix
      parameters:
        - {name: all, in: query, description: Those with a fix too, schema: {type: boolean}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/AdvisoryList'}}
    post:
      operationId: add_advisory
      tags: [fleet]
      summary: Record one. A critical one with no fix shuts its nodes down
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name, severity]
              properties:
                name: {type: string, minLength: 1}
                severity: {type: string, enum: [low, medium, high, critical]}
                nodes: {type: string, minLength: 1}
                model: {type: string, minLength: 1}
                summary: {type: string, minLength: 1}
                fix: {type: string, minLength: 1}
                reason: {type: string, description: 'Why, for the audit log'}
            example:
              name: CVE-2030-0001
              severity: low
              nodes: n3
              summary: A flaw in the firmware
      responses:
        '201':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/advisories/{advisory}:
    patch:
      operationId: update_advisory
      tags: [fleet]
      summary: Change one, or record its fix
      parameters:
        - name: advisory
          in: path
          required: true
          schema: {type: string}
          example: CVE-2030-0001
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                severity: {type: string, enum: [low, medium, high, critical]}
                nodes: {type: string, minLength: 1}
                model: {type: string, minLength: 1}
                summary: {type: string, minLength: 1}
                fix: {type: string, minLength: 1}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {severity: medium}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/advisories/{advisory}/exempt:
    post:
      operationId: exempt_from_advisory
      tags: [fleet]
      summary: Let some nodes come back with no fix on record
      parameters:
        - name: advisory
          in: path
          required: true
          schema: {type: string}
          example: CVE-2030-0001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [nodes, reason]
              properties:
                nodes: {type: string, minLength: 1}
                reason: {type: string, minLength: 1}
            example: {nodes: n3, reason: not on the network}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/advisories/{advisory}/reopen:
    post:
      operationId: reopen_advisory
      tags: [fleet]
      summary: Drop its fix and its exemptions
      parameters:
        - name: advisory
          in: path
          required: true
          schema: {type: string}
          example: CVE-2030-0001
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
  /api/v1/advisories/{advisory}/power-off:
    post:
      operationId: power_off_for_advisory
      tags: [fleet]
      summary: Run the power-off hook again on its nodes
      parameters:
        - name: advisory
          in: path
          required: true
          schema: {type: string}
          example: CVE-2030-0001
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
  /api/v1/drift:
    get:
      operationId: list_drift
      tags: [fleet]
      summary: List the nodes that differ from the site's baseline
      parameters:
        - {name: nodes, in: query, schema: {type: string}}
        - name: all
          in: query
          description: The versions that match too
          schema: {type: boolean}
          example: true
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/DriftList'}}
  /api/v1/inventory:
    get:
      operationId: list_inventory
      tags: [fleet]
      summary: List nodes and components, with their warranties
      parameters:
        - {name: nodes, in: query, schema: {type: string}}
        - {name: owner, in: query, schema: {type: string}}
        - {name: model, in: query, schema: {type: string}}
        - name: status
          in: query
          schema: {type: string, enum: [warranty, best-effort, retired, unknown]}
        - name: ending
          in: query
          description: Only warranties that end within this, such as 90d
          schema: {type: string}
        - {name: short, in: query, schema: {type: boolean}}
        - {name: nodes_only, in: query, schema: {type: boolean}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/AssetList'}}
  /api/v1/inventory/{node}:
    patch:
      operationId: set_inventory
      tags: [fleet]
      summary: Set what is known of nodes, or of a component. An empty value clears it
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
                component: {type: string}
                model: {type: string}
                serial: {type: string}
                vendor: {type: string}
                owner: {type: string}
                purchased: {type: string}
                warranty_ends: {type: string}
                retires: {type: string}
                note: {type: string}
                drop_extensions: {type: boolean}
                force: {type: boolean}
                dry_run: {type: boolean}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {model: R650, warranty_ends: '2090-06-30'}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/inventory/{node}/extensions:
    post:
      operationId: extend_warranty
      tags: [fleet]
      summary: Record an extension of warranty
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
                until: {type: string, minLength: 1, description: The new last day}
                by: {type: string, minLength: 1, description: As 2y or 18m}
                reference: {type: string}
                component: {type: string}
                dry_run: {type: boolean}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {by: 1y}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/inventory/{node}/components/{component}:
    delete:
      operationId: remove_component
      tags: [fleet]
      summary: Take a component out of nodes
      parameters:
        - {name: node, in: path, required: true, schema: {type: string}, example: n1}
        - {name: component, in: path, required: true, schema: {type: string}, example: gpu0}
        - name: reason
          in: query
          description: Why, for the audit log
          schema: {type: string}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/inventory-sheet:
    get:
      operationId: export_inventory
      tags: [fleet]
      summary: Give the inventory as CSV that can be imported
      parameters:
        - {name: nodes, in: query, schema: {type: string}}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/InventorySheet'}}
    post:
      operationId: import_inventory
      tags: [fleet]
      summary: 'Read a spreadsheet: all of it, or nothing'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [csv]
              properties:
                csv: {type: string, minLength: 1}
                columns: {type: array, items: {type: string}, description: Each as FIELD=HEADING}
                date_order: {type: string, enum: [dmy, mdy, ymd]}
                skip_unknown: {type: boolean}
                force: {type: boolean}
                dry_run: {type: boolean}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {csv: "node,vendor\nn1,Acme\n"}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/repairs:
    get:
      operationId: list_repairs
      tags: [fleet]
      summary: List faults, those under warranty first
      parameters:
        - {name: nodes, in: query, schema: {type: string}}
        - {name: all, in: query, description: Closed ones too, schema: {type: boolean}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/RepairList'}}
    post:
      operationId: open_repair
      tags: [fleet]
      summary: Put a fault on the list
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [node, problem]
              properties:
                node: {type: string, minLength: 1}
                problem: {type: string, minLength: 1}
                component: {type: string}
                ticket: {type: string}
                drain: {type: boolean}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {node: n3, problem: A fan has failed}
      responses:
        '201':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/repairs/{repair}:
    patch:
      operationId: update_repair
      tags: [fleet]
      summary: Change an open repair
      parameters:
        - name: repair
          in: path
          required: true
          schema: {type: integer, minimum: 1}
          example: 1
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                problem: {type: string}
                ticket: {type: string}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {ticket: SR-1042}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/repairs/{repair}/close:
    post:
      operationId: close_repair
      tags: [fleet]
      summary: Take a fault off the list
      parameters:
        - name: repair
          in: path
          required: true
          schema: {type: integer, minimum: 1}
          example: 1
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                resolution: {type: string}
                resume: {type: boolean, description: Return the node to service too}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {resolution: Fan replaced}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/audit:
    get:
      operationId: list_audit
      tags: [fleet]
      summary: List administrative actions, newest first
      parameters:
        - {name: user, in: query, schema: {type: string}}
        - {name: action, in: query, description: Its first words, schema: {type: string}}
        - {name: target, in: query, schema: {type: string}}
        - name: since
          in: query
          description: As in 2030-01-31T08:00:00Z, or as the commands take it, or an age
          schema: {type: string}
        - {name: until, in: query, schema: {type: string}}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/AuditEntryList'}}
  /api/v1/notices:
    get:
      operationId: list_notices
      tags: [fleet]
      summary: List the notices to you, newest first
      parameters:
        - name: topic
          in: query
          description: Such as purge or warranty
          schema: {type: string}
        - {name: user, in: query, description: For the staff, schema: {type: string}}
        - {name: everyone, in: query, description: For the staff, schema: {type: boolean}}
        - name: since
          in: query
          description: As in 2030-01-31T08:00:00Z, or as the commands take it, or an age
          schema: {type: string}
        - {name: until, in: query, schema: {type: string}}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/NoticeList'}}
    post:
      operationId: send_notice
      tags: [fleet]
      summary: Store and mail a notice
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [subject]
              properties:
                subject: {type: string, minLength: 1}
                text: {type: string}
                topic: {type: string}
                users: {type: array, items: {type: string}}
                condos: {type: array, items: {type: string}}
                administrators: {type: boolean}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {subject: Scratch is nearly full, users: [root]}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
components:
  schemas:
    Condo:
      type: object
      additionalProperties: false
      required: [name, nodes, node_count, owners, members, preempt, min_run_s, grace_s, cpus, owners_cpus, guests_cpus,
        gpus, owners_gpus, guests_gpus]
      properties:
        name: {type: string}
        nodes: {type: string}
        node_count: {type: integer}
        owners: {type: string}
        members: {type: integer}
        preempt: {type: string}
        min_run_s: {type: integer}
        grace_s: {type: integer}
        cpus: {type: integer}
        owners_cpus: {type: integer}
        guests_cpus: {type: integer}
        gpus: {type: integer}
        owners_gpus: {type: integer}
        guests_gpus: {type: integer}
    CondoList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Condo'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    CondoPerson:
      type: object
      additionalProperties: false
      required: [name, kind, role, added_by, added]
      properties:
        name: {type: string}
        kind: {type: string, enum: [user, group]}
        role: {type: string}
        added_by: {type: [string, "null"]}
        added: {type: [string, "null"], format: date-time}
    CondoPersonList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/CondoPerson'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    CondoPeriod:
      type: object
      additionalProperties: false
      required: [condo, period, since, until, capacity_cpu_h, used_cpu_h, lent_cpu_h, borrowed_cpu_h, common_cpu_h,
        guests_lost_cpu_h, own_lost_cpu_h, used_cpu_percent, lent_cpu_percent, capacity_gpu_h, used_gpu_h, lent_gpu_h,
        borrowed_gpu_h, common_gpu_h, guests_lost_gpu_h, own_lost_gpu_h, used_gpu_percent, lent_gpu_percent, starts,
        mean_wait_s, max_wait_s, away_starts, away_mean_wait_s, away_max_wait_s, guests_evicted, own_evicted, guests_suspended_s]
      properties:
        condo: {type: string}
        period: {type: string}
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
        capacity_cpu_h:
          type: [number, "null"]
          description: Null for the site and for a condo that is gone
        used_cpu_h: {type: number}
        lent_cpu_h: {type: number}
        borrowed_cpu_h: {type: number}
        common_cpu_h: {type: number}
        guests_lost_cpu_h: {type: number}
        own_lost_cpu_h: {type: number}
        used_cpu_percent: {type: [number, "null"]}
        lent_cpu_percent: {type: [number, "null"]}
        capacity_gpu_h:
          type: [number, "null"]
          description: Null for the site and for a condo that is gone
        used_gpu_h: {type: number}
        lent_gpu_h: {type: number}
        borrowed_gpu_h: {type: number}
        common_gpu_h: {type: number}
        guests_lost_gpu_h: {type: number}
        own_lost_gpu_h: {type: number}
        used_gpu_percent: {type: [number, "null"]}
        lent_gpu_percent: {type: [number, "null"]}
        starts: {type: integer}
        mean_wait_s: {type: [integer, "null"]}
        max_wait_s: {type: [integer, "null"]}
        away_starts: {type: integer}
        away_mean_wait_s: {type: [integer, "null"]}
        away_max_wait_s: {type: [integer, "null"]}
        guests_evicted: {type: integer}
        own_evicted: {type: integer}
        guests_suspended_s: {type: integer}
    CondoPeriodList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/CondoPeriod'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    MaintenanceWindow:
      type: object
      additionalProperties: false
      required: [name, state, start, end, nodes, repeat, running_jobs, time_zone, in_site_file, reason]
      properties:
        name: {type: string}
        state: {type: string, enum: [open, planned]}
        start: {type: [string, "null"], format: date-time}
        end: {type: [string, "null"], format: date-time}
        nodes: {type: string}
        repeat: {type: string}
        running_jobs: {type: string}
        time_zone: {type: string}
        in_site_file: {type: boolean}
        reason: {type: string}
    MaintenanceWindowList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/MaintenanceWindow'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Reboot:
      type: object
      additionalProperties: false
      required: [node, stage, since, jobs, drain, then, reason]
      properties:
        node: {type: string}
        stage: {type: string, enum: [waiting, draining, rebooting, checking, failed]}
        since: {type: [string, "null"], format: date-time}
        jobs: {type: integer}
        drain: {type: string}
        then: {type: string}
        reason: {type: string}
    RebootList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Reboot'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Advisory:
      type: object
      additionalProperties: false
      required: [name, severity, recorded, model, nodes, exempt, shut_down, powered_off, summary, fixed, fix]
      properties:
        name: {type: string}
        severity: {type: string}
        recorded: {type: string, format: date-time}
        model: {type: [string, "null"]}
        nodes: {type: [string, "null"]}
        exempt: {type: [string, "null"]}
        shut_down: {type: [string, "null"]}
        powered_off: {type: [string, "null"]}
        summary: {type: [string, "null"]}
        fixed: {type: [string, "null"], format: date-time}
        fix: {type: [string, "null"]}
    AdvisoryList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Advisory'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Drift:
      type: object
      additionalProperties: false
      required: [node, part, found, baseline, differs]
      properties:
        node: {type: string}
        part: {type: string}
        found: {type: [string, "null"]}
        baseline: {type: [string, "null"]}
        differs: {type: boolean}
    DriftList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Drift'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Asset:
      type: object
      additionalProperties: false
      required: [node, component, model, owner, purchased, covered_until, retires, status, flags, short_warranty,
        open_faults, in_site, condo, serial, vendor, warranty_ends, extended_until, extension_reference, note]
      properties:
        node: {type: string}
        component: {type: [string, "null"]}
        model: {type: [string, "null"]}
        owner: {type: [string, "null"]}
        purchased: {type: [string, "null"], description: A date}
        covered_until: {type: [string, "null"], description: A date}
        retires: {type: [string, "null"], description: A date}
        status: {type: string, enum: [unknown, warranty, best effort, retired]}
        flags: {type: [string, "null"]}
        short_warranty: {type: boolean}
        open_faults: {type: integer}
        in_site: {type: boolean}
        condo: {type: [string, "null"]}
        serial: {type: [string, "null"]}
        vendor: {type: [string, "null"]}
        warranty_ends: {type: [string, "null"]}
        extended_until: {type: [string, "null"]}
        extension_reference: {type: [string, "null"]}
        note: {type: [string, "null"]}
    AssetList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Asset'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    InventorySheet:
      type: object
      additionalProperties: false
      required: [csv]
      properties: {csv: {type: string}}
    Repair:
      type: object
      additionalProperties: false
      required: [id, node, component, status, covered_until, opened, opened_by, closed, ticket, problem, resolution]
      properties:
        id: {type: integer}
        node: {type: string}
        component: {type: [string, "null"]}
        status: {type: string}
        covered_until: {type: [string, "null"]}
        opened: {type: string, format: date-time}
        opened_by: {type: [string, "null"]}
        closed: {type: [string, "null"], format: date-time}
        ticket: {type: [string, "null"]}
        problem: {type: string}
        resolution: {type: [string, "null"]}
    RepairList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Repair'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    AuditEntry:
      type: object
      additionalProperties: false
      required: [number, time, who, user, uid, sudo_user, origin, action, target, reason, detail]
      properties:
        number: {type: integer}
        time: {type: string, format: date-time}
        who: {type: string}
        user: {type: string}
        uid: {type: integer}
        sudo_user: {type: [string, "null"]}
        origin: {type: [string, "null"]}
        action: {type: [string, "null"]}
        target: {type: [string, "null"]}
        reason: {type: [string, "null"]}
        detail: {type: [string, "null"]}
    AuditEntryList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/AuditEntry'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: [integer, "null"], description: 'Null: the log is not counted'}
    Notice:
      type: object
      additionalProperties: false
      required: [number, time, topic, subject, text, to]
      properties:
        number: {type: integer}
        time: {type: string, format: date-time}
        topic: {type: string}
        subject: {type: string}
        text: {type: string}
        to: {type: string}
    NoticeList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Notice'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: [integer, "null"], description: 'Null: they are not counted'}
