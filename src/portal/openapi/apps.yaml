# Interactive apps. A session is a job, so it is stopped and explained as any other.
paths:
  /api/v1/apps:
    get:
      operationId: list_apps
      tags: [apps]
      summary: List the apps that you may start
      responses:
        "200":
          description: Found
          content:
            application/json: {schema: {$ref: "#/components/schemas/AppList"}}
  /api/v1/app-sessions:
    get:
      operationId: list_app_sessions
      tags: [apps]
      summary: List your sessions that wait, run, or ended in the last five minutes, newest first
      responses:
        "200":
          description: Found
          content:
            application/json: {schema: {$ref: "#/components/schemas/AppSessionList"}}
    post:
      operationId: launch_app
      tags: [apps]
      summary: Submit an app as a job
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AppLaunch"}
            example: {app: desktop, time_limit_s: 600}
      responses:
        "201":
          description: Done
          content:
            application/json: {schema: {$ref: "#/components/schemas/Submitted"}}
  /api/v1/app-sessions/{id}:
    get:
      operationId: get_app_session
      tags: [apps]
      summary: One of your sessions
      parameters:
        - {$ref: "#/components/parameters/app_session"}
      responses:
        "200":
          description: Found
          content:
            application/json: {schema: {$ref: "#/components/schemas/AppSession"}}
  /api/v1/app-sessions/{id}/ticket:
    post:
      operationId: issue_app_ticket
      tags: [apps]
      summary: Get the address at which to enter a web app of yours
      description: >-
        The address is on the apps' origin. It works once, within two minutes, and only with a
        `Referer` that is the portal's origin. It sets a cookie that lasts as long as the session or
        token with which it was asked for.
      parameters:
        - {$ref: "#/components/parameters/app_session"}
      responses:
        "201":
          description: Done
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [url]
                properties:
                  url: {type: string}
  /api/v1/app-sessions/{id}/screen:
    get:
      operationId: open_app_screen
      tags: [apps]
      summary: The screen of a desktop app of yours, as the VNC protocol in binary messages
      x-websocket: true
      parameters:
        - {$ref: "#/components/parameters/app_session"}
        - {$ref: "#/components/parameters/expected_user"}
      responses:
        "101": {description: A WebSocket}
components:
  parameters:
    app_session:
      name: id
      in: path
      required: true
      description: The id of its job
      schema: {type: integer, minimum: 1}
      example: 1
  schemas:
    AppKind: {type: string, enum: [web, desktop]}
    AppBounds:
      type: object
      additionalProperties: false
      required: [default, max]
      properties:
        default: {type: [integer, "null"], description: Null leaves it to the cluster}
        max: {type: [integer, "null"], description: Null if only the cluster limits it}
    AppField:
      type: object
      additionalProperties: false
      required: [name, label, help, type, default, required, choices, min, max]
      properties:
        name: {type: string}
        label: {type: string}
        help: {type: string}
        type: {type: string, enum: [text, number, choice, flag]}
        default: {type: string}
        required: {type: boolean}
        choices: {type: array, items: {type: string}}
        min: {type: integer}
        max: {type: integer}
    App:
      type: object
      additionalProperties: false
      required: [name, title, description, kind, groups, partitions, fields, cpus, memory_mib, gpus, time_limit_s]
      properties:
        name: {type: string}
        title: {type: string}
        description: {type: string}
        kind: {$ref: "#/components/schemas/AppKind"}
        groups: {type: array, items: {type: string}, description: Empty if it is for everyone}
        partitions:
          type: array
          items: {type: string}
          description: The first is the default. Empty if any will do
        fields: {type: array, items: {$ref: "#/components/schemas/AppField"}}
        cpus: {$ref: "#/components/schemas/AppBounds"}
        memory_mib: {$ref: "#/components/schemas/AppBounds"}
        gpus: {$ref: "#/components/schemas/AppBounds"}
        time_limit_s: {$ref: "#/components/schemas/AppBounds"}
    AppList:
      type: object
      additionalProperties: false
      required: [items, next, total, problems]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/App"}}
        next: {$ref: "#/components/schemas/Next"}
        total: {$ref: "#/components/schemas/Total"}
        problems:
          type: array
          items: {type: string}
          description: What is wrong with each file that is left out
    AppLaunch:
      type: object
      additionalProperties: false
      required: [app]
      properties:
        app: {type: string, minLength: 1}
        partition: {type: string, minLength: 1}
        account: {type: string, minLength: 1}
        cpus: {type: integer, minimum: 1}
        memory_mib: {type: integer, minimum: 1}
        gpus: {type: integer, minimum: 0}
        time_limit_s: {type: integer, minimum: 1}
        values:
          type: object
          description: For its fields, by name
          additionalProperties: {type: [string, integer, boolean]}
    AppSession:
      type: object
      additionalProperties: false
      required: [app, title, kind, phase, problem, job]
      properties:
        app: {type: string}
        title: {type: string}
        kind: {$ref: "#/components/schemas/AppKind"}
        phase:
          type: string
          enum: [waiting, starting, ready, suspended, ended]
          description: Each change comes as an event of the job
        problem: {type: [string, "null"], description: Why the app could not run}
        job: {$ref: "#/components/schemas/Job"}
    AppSessionList:
      type: object
      additionalProperties: false
      required: [items, next, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/AppSession"}}
        next: {$ref: "#/components/schemas/Next"}
        total: {$ref: "#/components/schemas/Total"}
