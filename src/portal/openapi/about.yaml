# The site's description, as `drover describe --json` prints it.
paths:
  /api/v1/about:
    get:
      operationId: get_about
      summary: Describe the cluster's hardware, storage and policies
      tags: [cluster]
      x-access: public
      responses:
        "200":
          description: Text that the site does not give is empty, and such a number is 0
          content:
            application/json:
              schema: {$ref: "#/components/schemas/About"}
components:
  schemas:
    About:
      type: object
      additionalProperties: false
      required: [cluster, title, description, organization, operating_system, support,
        documentation, summary, in_all, in_service, access, hardware, storage, reach, partitions,
        policies]
      properties:
        cluster: {type: string}
        title: {type: string}
        description: {type: string}
        organization: {type: string}
        operating_system: {type: string}
        support: {type: string}
        documentation: {type: string, description: An http or https address}
        summary: {type: string, description: "The totals, in sentences"}
        in_all: {$ref: "#/components/schemas/AboutTotals"}
        in_service: {$ref: "#/components/schemas/AboutTotals"}
        access: {type: array, items: {$ref: "#/components/schemas/AboutAccess"}}
        hardware: {type: array, items: {$ref: "#/components/schemas/AboutHardware"}}
        storage: {type: array, items: {$ref: "#/components/schemas/AboutStorage"}}
        reach: {type: array, items: {$ref: "#/components/schemas/AboutReach"}}
        partitions: {type: array, items: {$ref: "#/components/schemas/AboutPartition"}}
        policies: {type: array, items: {$ref: "#/components/schemas/AboutPolicy"}}
    AboutTotals:
      type: object
      additionalProperties: false
      required: [nodes, cores, cpus, gpus, memory_mib]
      properties:
        nodes: {type: integer}
        cores: {type: integer}
        cpus: {type: integer, description: Hardware threads}
        gpus: {type: integer}
        memory_mib: {type: integer}
    AboutAccess:
      type: object
      description: Nodes that people connect to, or that move their data
      additionalProperties: false
      required: [nodes, count, serves, alias, cpu_model, description]
      properties:
        nodes: {type: string, description: A host list}
        count: {type: integer}
        serves: {type: array, items: {type: string, enum: [ssh, portal, transfer]}}
        alias: {type: string}
        cpu_model: {type: string}
        description: {type: string}
    AboutHardware:
      type: object
      description: Alike compute nodes. The amounts are those of each
      additionalProperties: false
      required: [nodes, count, description, cpu_model, sockets, cores, cpus, memory_mib, tmp_mib,
        gpus, gpu_model, network, owner, features, in_service, retires]
      properties:
        nodes: {type: string}
        count: {type: integer}
        description: {type: string}
        cpu_model: {type: string}
        sockets: {type: integer}
        cores: {type: integer}
        cpus: {type: integer}
        memory_mib: {type: integer}
        tmp_mib: {type: integer}
        gpus: {type: integer}
        gpu_model: {type: string, description: With the count}
        network: {type: string}
        owner: {type: string, description: Empty for the site}
        features: {type: array, items: {type: string}}
        in_service: {type: boolean}
        retires: {type: string, description: "A date, and perhaps a time"}
    AboutStorage:
      type: object
      additionalProperties: false
      required: [name, path, variable, type, size_bytes, description, quota, purge, backup]
      properties:
        name: {type: string}
        path: {type: string}
        variable: {type: string}
        type: {type: string}
        size_bytes: {type: integer}
        description: {type: string}
        quota: {type: string, description: "A phrase, as are the next two"}
        purge: {type: string}
        backup: {type: string}
    AboutReach:
      type: object
      description: Nodes of one kind that reach the same file systems
      additionalProperties: false
      required: [label, nodes, count, filesystems]
      properties:
        label: {type: string}
        nodes: {type: string}
        count: {type: integer}
        filesystems: {type: array, items: {type: string}}
    AboutPartition:
      type: object
      additionalProperties: false
      required: [name, kind, is_default, totals, sentences]
      properties:
        name: {type: string}
        kind: {type: string, enum: [general, guest, condo]}
        is_default: {type: boolean}
        totals: {$ref: "#/components/schemas/AboutTotals"}
        sentences: {type: array, items: {type: string}}
    AboutPolicy:
      type: object
      additionalProperties: false
      required: [topic, sentences]
      properties:
        topic: {type: string}
        sentences: {type: array, items: {type: string}}
