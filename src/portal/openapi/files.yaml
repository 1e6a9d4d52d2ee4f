# Errors have the codes no_such_file (404), denied (403), exists, changed, not_empty, wrong_offset
# and wrong_kind (409), not_text (415), too_big (413) and disk_full (507).
paths:
  /api/v1/files:
    get:
      operationId: list_files
      summary: What a folder holds, with folders first
      tags: [files]
      parameters:
        - name: path
          in: query
          description: By default, your home
          example: /home/alice/thesis
          schema: {$ref: "#/components/schemas/FilePath"}
        - name: sort
          in: query
          schema: {type: string, enum: [name, size, modified], default: name}
        - {name: descending, in: query, schema: {type: boolean, default: false}}
        - name: hidden
          in: query
          description: With the names that start with a dot
          schema: {type: boolean, default: false}
        - name: match
          in: query
          description: Only names that hold this text, in any case
          schema: {type: string, maxLength: 255}
        - $ref: "#/components/parameters/limit"
        - name: cursor
          in: query
          description: The `next` of the page before
          schema: {type: string, maxLength: 1024}
      responses:
        "200":
          description: A page of the folder
          content:
            application/json:
              schema:
                type: object
                required: [path, writable, items, next, total]
                additionalProperties: false
                properties:
                  path: {type: string, description: In full}
                  writable: {type: boolean}
                  items: {type: array, items: {$ref: "#/components/schemas/FileEntry"}}
                  next: {$ref: "#/components/schemas/Next"}
                  total: {$ref: "#/components/schemas/Total"}
    delete:
      operationId: delete_file
      summary: Delete a file, a link or a folder
      tags: [files]
      parameters:
        - $ref: "#/components/parameters/file_path"
        - name: recursive
          in: query
          description: With all that it holds on the same file system
          schema: {type: boolean, default: false}
      responses:
        "204": {description: It is gone}
  /api/v1/files/entry:
    get:
      operationId: get_file_entry
      summary: The facts of one file
      tags: [files]
      parameters:
        - $ref: "#/components/parameters/file_path"
      responses:
        "200": {$ref: "#/components/responses/FileEntry"}
  /api/v1/files/text:
    get:
      operationId: read_file_text
      summary: A file of UTF-8 text, of up to 1 MiB, for editing
      tags: [files]
      parameters:
        - $ref: "#/components/parameters/file_path"
      responses:
        "200":
          description: The text, with its line ends as they are
          content:
            application/json:
              schema:
                type: object
                required: [path, text, version, writable]
                additionalProperties: false
                properties:
                  path: {type: string}
                  text: {type: string}
                  version: {type: string}
                  writable: {type: boolean}
    put:
      operationId: save_file_text
      summary: Save a file of text, or make one
      tags: [files]
      requestBody:
        required: true
        content:
          application/json:
            example: {path: /home/alice/thesis/plan.txt, text: "Start with the results\n"}
            schema:
              type: object
              required: [path, text]
              properties:
                path: {$ref: "#/components/schemas/FilePath"}
                text: {type: string}
                version:
                  type: string
                  maxLength: 128
                  description: >-
                    That which was read. If the file has changed since, the error is `changed`.
                    Without it the file must be new, or the error is `exists`.
                overwrite: {type: boolean, description: Save whatever is there}
      responses:
        "200":
          description: It is saved
          content:
            application/json:
              schema:
                type: object
                required: [path, version]
                additionalProperties: false
                properties:
                  path: {type: string}
                  version: {type: string}
  /api/v1/files/folder:
    post:
      operationId: make_folder
      summary: Make a folder
      tags: [files]
      requestBody:
        required: true
        content:
          application/json:
            example: {path: /home/alice/thesis/figures}
            schema:
              type: object
              required: [path]
              properties:
                path: {$ref: "#/components/schemas/FilePath"}
                parents:
                  type: boolean
                  description: Make those above it too, and do not mind if it is there
      responses:
        "201": {$ref: "#/components/responses/FileEntry"}
  /api/v1/files/move:
    post:
      operationId: move_file
      summary: Rename or move a file or a folder
      tags: [files]
      requestBody:
        required: true
        content:
          application/json:
            example: {from: /home/alice/thesis/notes.txt, to: /home/alice/thesis/draft.txt}
            schema: {$ref: "#/components/schemas/FileTransfer"}
      responses:
        "200": {$ref: "#/components/responses/FileEntry"}
  /api/v1/files/copy:
    post:
      operationId: copy_file
      summary: Copy a file or a folder
      tags: [files]
      requestBody:
        required: true
        content:
          application/json:
            example: {from: /home/alice/thesis/notes.txt, to: /home/alice/thesis/draft.txt}
            schema: {$ref: "#/components/schemas/FileTransfer"}
      responses:
        "201": {$ref: "#/components/responses/FileEntry"}
  /api/v1/files/download:
    get:
      operationId: download_file
      summary: The bytes of a file, as an attachment
      tags: [files]
      parameters:
        - $ref: "#/components/parameters/file_path"
        - name: inline
          in: query
          description: Show a PNG, JPEG, GIF or WebP image in the browser. Nothing else ever is.
          schema: {type: boolean, default: false}
        - {name: Range, in: header, schema: {type: string}}
        - {name: If-Range, in: header, schema: {type: string}}
      responses:
        "200":
          description: All of it
          content:
            {application/octet-stream: {}, image/png: {}, image/jpeg: {}, image/gif: {}, image/webp: {}}
        "206":
          description: The one range that was asked for
          content:
            {application/octet-stream: {}, image/png: {}, image/jpeg: {}, image/gif: {}, image/webp: {}}
  /api/v1/files/archive:
    get:
      operationId: download_archive
      summary: A folder as an archive
      description: >-
        Links are stored as links. What cannot be read is left out, and named in NOT-INCLUDED.txt
        beside the folder.
      tags: [files]
      parameters:
        - $ref: "#/components/parameters/file_path"
        - {name: format, in: query, schema: {type: string, enum: [zip, tar.gz], default: zip}}
      responses:
        "200":
          description: The archive
          content:
            application/zip: {}
            application/gzip: {}
  /api/v1/files/upload:
    get:
      operationId: get_upload
      summary: How far an upload has come, so that it can be resumed
      tags: [files]
      parameters:
        - $ref: "#/components/parameters/file_path"
        - $ref: "#/components/parameters/upload_id"
      responses:
        "200": {$ref: "#/components/responses/Upload"}
    put:
      operationId: upload_piece
      summary: Send the next piece of a file, of up to 4 MiB
      description: >-
        Pieces go in order, and one may be sent again. The file appears under its name with the
        last. An empty file is one empty piece.
      tags: [files]
      parameters:
        - $ref: "#/components/parameters/file_path"
        - $ref: "#/components/parameters/upload_id"
        - {name: offset_bytes, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - name: size_bytes
          in: query
          required: true
          description: Of the whole file
          example: 5
          schema: {type: integer, minimum: 0}
        - {name: overwrite, in: query, schema: {type: boolean, default: false}, example: true}
      requestBody:
        content:
          application/octet-stream:
            example: hello
      responses:
        "200": {$ref: "#/components/responses/Upload"}
    delete:
      operationId: abandon_upload
      summary: Drop what has been sent of a file
      tags: [files]
      parameters:
        - $ref: "#/components/parameters/file_path"
        - $ref: "#/components/parameters/upload_id"
      responses:
        "204": {description: Nothing is left of it}
components:
  parameters:
    file_path:
      name: path
      in: query
      required: true
      example: /home/alice/thesis/notes.txt
      schema: {$ref: "#/components/schemas/FilePath"}
    upload_id:
      name: id
      in: query
      required: true
      example: 5-1900000000
      description: >-
        Your name for this content, such as its size and time of change. Only an upload with the
        same path and id is resumed.
      schema: {type: string, minLength: 1, maxLength: 256}
  responses:
    FileEntry:
      description: The file
      content:
        application/json:
          schema: {$ref: "#/components/schemas/FileEntry"}
    Upload:
      description: How far it has come
      content:
        application/json:
          schema:
            type: object
            required: [received_bytes, done]
            additionalProperties: false
            properties:
              received_bytes: {type: integer}
              done: {type: boolean, description: This piece has put the file in its place}
  schemas:
    FilePath:
      type: string
      minLength: 1
      maxLength: 4095
      description: >-
        In full, or from your home, which is also `~`. In every path and name, a byte NN that is
        not UTF-8 is written as the character U+EFNN.
    FileTransfer:
      type: object
      required: [from, to]
      properties:
        from: {$ref: "#/components/schemas/FilePath"}
        to: {$ref: "#/components/schemas/FilePath"}
        overwrite: {type: boolean, description: "Replace a file at `to`, though never a folder"}
    FileEntry:
      type: object
      required: [name, path, kind, link, size_bytes, modified_ms, mode, owner, group]
      additionalProperties: false
      properties:
        name: {type: string}
        path: {type: string}
        kind:
          type: string
          enum: [file, folder, other, unknown]
          description: >-
            Of a link, that of its target. `other` is a FIFO, socket or device, and `unknown` a
            broken link or what cannot be looked at.
        link: {type: [string, "null"], description: "Its target, if it is a link"}
        size_bytes: {type: [integer, "null"], description: Only a file has one}
        modified_ms: {type: [integer, "null"]}
        mode: {type: [string, "null"], description: "In octal, as in 0644"}
        owner: {type: [string, "null"]}
        group: {type: [string, "null"]}
