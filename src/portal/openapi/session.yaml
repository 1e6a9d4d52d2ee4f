paths:
  /api/v1/session:
    get:
      operationId: get_ways_in
      summary: Which ways of logging in exist
      tags: [session]
      x-access: public
      responses:
        "200":
          description: The ways. A personal token always serves.
          content:
            application/json:
              schema:
                type: object
                required: [password, proxy]
                additionalProperties: false
                properties:
                  password: {type: boolean}
                  proxy:
                    type: boolean
                    description: This request came by the sign-on proxy, so an empty log-in will do
    post:
      operationId: log_in
      summary: Log in, and get a session in a cookie
      description: >-
        Give a user and a password, or a personal token, or nothing behind the sign-on proxy.
        `drover up` prints an address that ends in `#token=TOKEN`, which the pages send here.
        A bad credential is 401, and too many of them 429.
      tags: [session]
      x-access: public
      requestBody:
        required: true
        content:
          application/json:
            example: {token: drover-token}
            schema:
              type: object
              properties:
                user: {type: string, minLength: 1, maxLength: 256}
                password: {type: string, minLength: 1, maxLength: 512}
                token: {type: string, minLength: 1, maxLength: 256}
      responses:
        "201":
          description: The session
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Token"}
    delete:
      operationId: log_out
      summary: End the session of this request's cookie
      tags: [session]
      x-access: public
      responses:
        "204": {description: It has ended}
  /api/v1/tokens:
    get:
      operationId: list_tokens
      summary: Your personal tokens and sessions, newest first
      tags: [session]
      parameters:
        - name: user
          in: query
          description: Another's, for an administrator
          schema: {type: string, minLength: 1, maxLength: 256}
        - name: everyone
          in: query
          description: Everyone's, for an administrator
          schema: {type: boolean, default: false}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of them
          content:
            application/json:
              schema:
                type: object
                required: [items, next, total]
                additionalProperties: false
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Token"}}
                  next: {$ref: "#/components/schemas/Next"}
                  total: {$ref: "#/components/schemas/Total"}
    post:
      operationId: add_token
      summary: Make a personal token
      description: A name that you have in use is refused, so a repeat makes no second token.
      tags: [session]
      requestBody:
        required: true
        content:
          application/json:
            example: {name: laptop, valid_s: 86400}
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, minLength: 1, maxLength: 100}
                valid_s:
                  type: integer
                  minimum: 1
                  description: By default 30 days, or the site's longest if that is less
      responses:
        "201":
          description: The token, whose secret is shown this once
          content:
            application/json:
              schema:
                type: object
                required: [token, secret]
                additionalProperties: false
                properties:
                  token: {$ref: "#/components/schemas/Token"}
                  secret: {type: string}
  /api/v1/tokens/{id}:
    delete:
      operationId: revoke_token
      summary: Revoke a personal token or a session, at once
      tags: [session]
      parameters:
        - name: id
          in: path
          required: true
          schema: {type: string, minLength: 1, maxLength: 64}
          example: 5f0c2a9e
      responses:
        "204": {description: It is revoked}
components:
  schemas:
    Token:
      type: object
      required: [id, kind, user, name, created_ms, expires_ms]
      additionalProperties: false
      properties:
        id: {type: string}
        kind: {type: string, enum: [token, session]}
        user: {type: string}
        name: {type: string, description: A session's tells how and from where it began}
        created_ms: {type: integer}
        expires_ms: {type: integer}
