paths:
  /api/v1/terminal:
    get:
      operationId: open_terminal
      summary: Your login shell, on the portal's node
      description: >-
        Binary messages carry what is typed and what is shown. The text message
        `{"columns": 120, "rows": 40}` resizes the terminal. When the shell ends, the last message
        is the text `{"exit_status": 0}`. Closing the socket ends all that runs on the terminal.
      tags: [terminal]
      x-websocket: true
      parameters:
        - name: columns
          in: query
          schema: {type: integer, minimum: 1, maximum: 10000, default: 80}
        - name: rows
          in: query
          schema: {type: integer, minimum: 1, maximum: 10000, default: 24}
        - name: folder
          in: query
          description: Where it starts; by default, your home
          schema: {$ref: "#/components/schemas/FilePath"}
        - {$ref: "#/components/parameters/expected_user"}
      responses:
        "101": {description: A WebSocket}
