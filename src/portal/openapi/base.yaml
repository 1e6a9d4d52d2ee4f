# The files of this folder are merged into one description, which is also the portal's route table.
# Maps are merged, and anything else that two files give is an error.
#
# Of an operation:
#   operationId        names its handler, in portal/tables.h or else api/tables.h
#   x-access: public   needs no log-in; the default is `user`
#   x-websocket: true  a GET that becomes a WebSocket, and answers 101
# Each operation gains the response `default`, an Error. One of `user` that is not a GET gains the
# header Idempotency-Key.
#
# Requests are checked by these keywords, and the portal does not start if a request's schema has
# another that constrains: $ref, type, enum, const, properties, required, additionalProperties,
# minProperties, maxProperties, items, minItems, maxItems, minimum, maximum, minLength, maxLength,
# pattern, allOf, anyOf and oneOf. An object with `properties` takes no other keys unless it has
# `additionalProperties`. An array in a query is given with commas, or by repeating its name.
openapi: 3.1.0
info:
  title: Drover
  version: "1"
  description: >-
    All that Drover's commands can do, under the same permissions. Keys carry their units, and
    every error has the same form.
security:
  - token: []
paths:
  /api/v1/openapi.json:
    get:
      operationId: get_description
      summary: This description
      tags: [portal]
      x-access: public
      responses:
        "200":
          description: An OpenAPI document
          content:
            application/json:
              schema: {type: object, required: [openapi, paths]}
  /api/v1/me:
    get:
      operationId: get_me
      summary: Who is calling
      tags: [portal]
      responses:
        "200":
          description: The caller
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Me"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    limit:
      name: limit
      in: query
      description: The most items to give
      schema: {type: integer, minimum: 1, maximum: 10000, default: 100}
    cursor:
      name: cursor
      in: query
      description: The `next` of the page before
      # That of jobs in the order of their names holds a whole name.
      schema: {type: string, maxLength: 2048}
    expected_user:
      name: expected_user
      in: query
      description: >-
        Refuses any other caller with 401. Every route takes the same, percent-encoded, in the
        header Drover-Expected-User, which a browser cannot add to a WebSocket
      schema: {type: string, maxLength: 256}
    idempotency_key:
      name: Idempotency-Key
      in: header
      description: A request that is sent again with the same key, within ten minutes, acts once
      schema: {type: string, minLength: 1, maxLength: 255}
  responses:
    Error:
      description: Why the request failed
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
  schemas:
    Error:
      type: object
      required: [error]
      additionalProperties: false
      properties:
        error:
          type: object
          required: [code, message]
          additionalProperties: false
          properties:
            code: {type: string, description: "For programs, such as denied or no_such_job"}
            message: {type: string, description: For people}
    Next:
      type: [string, "null"]
      description: The cursor of the next page, or null on the last
    Total:
      type: integer
      minimum: 0
      description: How many items all the pages have
    Me:
      type: object
      required: [user, uid, groups, home, shell, roles, condos, managed_condos, cluster]
      additionalProperties: false
      properties:
        user: {type: string}
        uid: {type: integer}
        groups: {type: array, items: {type: string}}
        home: {type: string}
        shell: {type: string}
        roles:
          type: array
          description: Everyone is a user, and an administrator is an operator too
          items: {type: string, enum: [user, owner, coordinator, operator, administrator]}
        condos:
          type: array
          description: Those that the caller may use as an owner
          items: {type: string}
        managed_condos:
          type: array
          description: Those whose members the caller may change, and whose nodes they may drain
          items: {type: string}
        cluster: {type: string}
