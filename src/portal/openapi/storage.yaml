# File systems, quotas, purges and backups.
paths:
  /api/v1/filesystems:
    get:
      operationId: list_filesystems
      tags: [storage]
      summary: List the file systems, with their rules
      parameters:
        - name: node
          in: query
          description: Only those that this node reaches
          schema: {type: string}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/FileSystemList'}}
  /api/v1/quota:
    get:
      operationId: list_quota
      tags: [storage]
      summary: Show what you, your groups and your projects hold, and the limits
      parameters:
        - {name: filesystem, in: query, schema: {type: string}}
        - {name: user, in: query, description: For administrators, schema: {type: string}}
        - {name: all, in: query, description: For administrators, schema: {type: boolean}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/QuotaList'}}
  /api/v1/quota/recount:
    post:
      operationId: recount_quota
      tags: [storage]
      summary: Count again what is over a limit, so that waiting jobs can start
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {filesystem: {type: string, minLength: 1}}
            example: {}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/QuotaList'}}
  /api/v1/purge/due:
    get:
      operationId: list_due
      tags: [storage]
      summary: List your files that are to be purged
      parameters:
        - {name: filesystem, in: query, description: By default all, schema: {type: string}}
        - name: path
          in: query
          description: Only at or under this full path, in place of `filesystem`
          schema: {type: string, pattern: ^/}
        - {name: user, in: query, description: For root, schema: {type: string}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/DueFileList'}}
  /api/v1/purge/due/summary:
    get:
      operationId: sum_up_due
      tags: [storage]
      summary: Add them up
      parameters:
        - {name: filesystem, in: query, description: By default all, schema: {type: string}}
        - name: path
          in: query
          description: Only at or under this full path, in place of `filesystem`
          schema: {type: string, pattern: ^/}
        - {name: user, in: query, description: For root, schema: {type: string}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/PurgeSummaryList'}}
  /api/v1/purge/quarantine:
    get:
      operationId: list_quarantine
      tags: [storage]
      summary: List your files that are in quarantine, by the paths that they had
      parameters:
        - {name: filesystem, in: query, description: By default all, schema: {type: string}}
        - name: path
          in: query
          description: Only at or under this full path, in place of `filesystem`
          schema: {type: string, pattern: ^/}
        - {name: user, in: query, description: For root, schema: {type: string}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/QuarantinedFileList'}
  /api/v1/purge/quarantine/summary:
    get:
      operationId: sum_up_quarantine
      tags: [storage]
      summary: Add them up
      parameters:
        - {name: filesystem, in: query, description: By default all, schema: {type: string}}
        - name: path
          in: query
          description: Only at or under this full path, in place of `filesystem`
          schema: {type: string, pattern: ^/}
        - {name: user, in: query, description: For root, schema: {type: string}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/PurgeSummaryList'}}
  /api/v1/purge/restore:
    post:
      operationId: restore_from_quarantine
      tags: [storage]
      summary: Bring files back from quarantine. Nothing is overwritten
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [paths]
              properties:
                paths: {type: array, items: {type: string}}
                to: {type: string, minLength: 1, description: Another folder}
                user: {type: string, minLength: 1, description: For root}
                reason: {type: string, description: 'Why, for the audit log'}
            example: {paths: [/scratch/alice/results]}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/purge/exemptions:
    get:
      operationId: list_exemptions
      tags: [storage]
      summary: List the site file's exemptions from purges
      parameters:
        - {name: filesystem, in: query, schema: {type: string}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PurgeExemptionList'}
  /api/v1/backups:
    get:
      operationId: list_backup_versions
      tags: [storage]
      summary: List the backups that have a path of yours
      parameters:
        - name: path
          in: query
          required: true
          schema: {type: string, minLength: 1}
          example: /home/alice/thesis
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/BackupVersionList'}}
  /api/v1/backups/files:
    get:
      operationId: list_backup_files
      tags: [storage]
      summary: List your files at or under a path, in a backup
      parameters:
        - name: path
          in: query
          required: true
          schema: {type: string, minLength: 1}
          example: /home/alice/thesis
        - name: from
          in: query
          description: A backup's id, or a date. By default the newest that has any
          schema: {type: string}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/BackupFileList'}}
  /api/v1/backups/recover:
    post:
      operationId: recover_from_backup
      tags: [storage]
      summary: Restore your files from a backup
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [path]
              properties:
                path: {type: string, minLength: 1}
                from: {type: string, minLength: 1}
                to: {type: string, minLength: 1}
                overwrite: {type: boolean}
            example: {path: /home/alice/thesis, overwrite: true}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Done'}}
  /api/v1/storage-runs:
    get:
      operationId: list_storage_runs
      tags: [storage]
      summary: Show the last and the next run of each scheduled scan, purge and backup
      parameters:
        - {name: filesystem, in: query, schema: {type: string}}
        - {$ref: '#/components/parameters/long_limit'}
        - {$ref: '#/components/parameters/cursor'}
      responses:
        '200':
          description: Found
          content:
            application/json: {schema: {$ref: '#/components/schemas/StorageRunList'}}
components:
  schemas:
    FileSystem:
      type: object
      additionalProperties: false
      required: [name, path, variable, type, size_bytes, nodes, login_nodes, transfer_nodes, quota, purge_after_s,
        backup, state, description, root, other_paths, parallel_writes, write_instead, globus_endpoint, globus_name,
        globus_path]
      properties:
        name: {type: string}
        path: {type: string}
        variable: {type: [string, "null"]}
        type: {type: [string, "null"]}
        size_bytes: {type: [integer, "null"]}
        nodes: {type: [string, "null"]}
        login_nodes: {type: [string, "null"]}
        transfer_nodes: {type: [string, "null"]}
        quota: {type: [string, "null"]}
        purge_after_s: {type: [integer, "null"]}
        backup: {type: [string, "null"]}
        state: {type: string}
        description: {type: [string, "null"]}
        root: {type: [string, "null"]}
        other_paths: {type: [string, "null"]}
        parallel_writes: {type: [string, "null"]}
        write_instead: {type: [string, "null"]}
        globus_endpoint: {type: [string, "null"]}
        globus_name: {type: [string, "null"]}
        globus_path: {type: [string, "null"]}
    FileSystemList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/FileSystem'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    Quota:
      type: object
      additionalProperties: false
      required: [filesystem, path, kind, name, bytes, soft_bytes, hard_bytes, files, soft_files, hard_files, state,
        grace_end, holds_jobs, counted]
      properties:
        filesystem: {type: string}
        path: {type: string}
        kind: {type: string}
        name: {type: string}
        bytes: {type: [integer, "null"]}
        soft_bytes: {type: [integer, "null"]}
        hard_bytes: {type: [integer, "null"]}
        files: {type: [integer, "null"]}
        soft_files: {type: [integer, "null"]}
        hard_files: {type: [integer, "null"]}
        state: {type: string}
        grace_end: {type: [string, "null"], format: date-time}
        holds_jobs: {type: boolean}
        counted: {type: [string, "null"], format: date-time}
    QuotaList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Quota'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    DueFile:
      type: object
      additionalProperties: false
      required: [user, bytes, last_used, until, path]
      properties:
        user: {type: string}
        bytes: {type: integer}
        last_used: {type: [string, "null"], format: date-time}
        until: {type: [string, "null"], format: date-time}
        path: {type: string}
    DueFileList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/DueFile'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    QuarantinedFile:
      type: object
      additionalProperties: false
      required: [user, bytes, quarantined, until, path]
      properties:
        user: {type: string}
        bytes: {type: integer}
        quarantined: {type: [string, "null"], format: date-time}
        until: {type: [string, "null"], format: date-time}
        path: {type: string}
    QuarantinedFileList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/QuarantinedFile'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    PurgeSummary:
      type: object
      additionalProperties: false
      required: [user, files, bytes, until, path]
      properties:
        user: {type: string}
        files: {type: integer}
        bytes: {type: integer}
        until: {type: [string, "null"], format: date-time, description: The soonest}
        path: {type: string}
    PurgeSummaryList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/PurgeSummary'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    PurgeExemption:
      type: object
      additionalProperties: false
      required: [filesystem, path, user, group, until, in_force, reason]
      properties:
        filesystem: {type: string}
        path: {type: [string, "null"]}
        user: {type: [string, "null"]}
        group: {type: [string, "null"]}
        until: {type: [string, "null"], format: date-time}
        in_force: {type: boolean}
        reason: {type: string}
    PurgeExemptionList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/PurgeExemption'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    BackupFile:
      type: object
      additionalProperties: false
      required: [backup, made, type, bytes, changed, path]
      properties:
        backup: {type: string}
        made: {type: string, format: date-time}
        type: {type: string, enum: [file, folder, link]}
        bytes: {type: integer}
        changed: {type: [string, "null"], format: date-time}
        path: {type: string}
    BackupFileList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/BackupFile'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    BackupVersion:
      type: object
      additionalProperties: false
      required: [backup, made, files, bytes, changed]
      properties:
        backup: {type: string}
        made: {type: string, format: date-time}
        files: {type: integer}
        bytes: {type: integer}
        changed: {type: [string, "null"], format: date-time}
    BackupVersionList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/BackupVersion'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
    StorageRun:
      type: object
      additionalProperties: false
      required: [filesystem, kind, schedule, job, node, started, ended, result, next, note]
      properties:
        filesystem: {type: string}
        kind: {type: string}
        schedule: {type: string}
        job: {type: [integer, "null"]}
        node: {type: [string, "null"]}
        started: {type: [string, "null"], format: date-time}
        ended: {type: [string, "null"], format: date-time}
        result: {type: [string, "null"]}
        next: {type: [string, "null"], format: date-time}
        note: {type: [string, "null"]}
    StorageRunList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/StorageRun'}}
        next: {$ref: '#/components/schemas/Next'}
        total: {type: integer}
