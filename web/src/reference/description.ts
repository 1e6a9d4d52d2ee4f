// As much of an OpenAPI description as the reference shows.
export interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  default?: unknown;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  oneOf?: Schema[];
  anyOf?: Schema[];
  allOf?: Schema[];
}

interface Parameter {
  $ref?: string;
  name: string;
  in: string;
  required?: boolean;
  description?: string;
  example?: unknown;
  schema?: Schema;
}

interface Payload {
  $ref?: string;
  description?: string;
  content?: Record<string, { schema?: Schema; example?: unknown }>;
}

export interface Operation {
  method: string;
  path: string;
  summary?: string;
  description?: string;
  tags?: string[];
  parameters?: Parameter[];
  requestBody?: Payload;
  responses: Record<string, Payload>;
  "x-access"?: string;
  "x-websocket"?: boolean;
  "x-events"?: Record<string, Schema>;
}

export interface Field {
  name: string;
  type: string;
  required: boolean;
  description: string;
}

const METHODS = ["get", "post", "put", "patch", "delete"];
const DEEPEST = 3;

export class Description {
  readonly operations: Operation[];

  constructor(private readonly document: object) {
    const { paths } = document as { paths: Record<string, Record<string, Operation>> };
    this.operations = Object.entries(paths).flatMap(([path, item]) =>
      METHODS.flatMap((method) =>
        item[method] ? { ...item[method], method: method.toUpperCase(), path } : [],
      ),
    );
  }

  resolve<T extends { $ref?: string }>(part: T): T {
    if (!part.$ref) return part;
    const steps = part.$ref.split("/").slice(1);
    const target = steps.reduce(
      (at, step) => (at as Record<string, object>)[step] ?? {},
      this.document,
    );
    return this.resolve({ ...target, ...part, $ref: (target as T).$ref });
  }

  parametersOf(operation: Operation): Parameter[] {
    return (operation.parameters ?? []).map((each) => this.resolve(each));
  }

  field(name: string, given: Schema, required = false, description?: string): Field {
    const schema = this.resolve(given);
    const notes = [
      description ?? schema.description,
      schema.enum && `One of: ${schema.enum.join(", ")}`,
      schema.default !== undefined && `By default ${JSON.stringify(schema.default)}`,
    ];
    const text = notes.flatMap((note) => (note ? note.replace(/\.$/, "") : [])).join(". ");
    return { name, type: this.typeOf(schema), required, description: text };
  }

  /** An object's keys, with those of the objects within it as in `items[].name`. */
  fieldsOf(given: Schema, prefix = "", depth = 1): Field[] {
    const schema = this.resolve(given);
    if (depth > DEEPEST) return [];
    if (schema.items) return this.fieldsOf(schema.items, prefix.replace(/\.$/, "[]."), depth);
    const parts = schema.oneOf ?? schema.anyOf ?? schema.allOf ?? [];
    return [
      ...parts.flatMap((part) => this.fieldsOf(part, prefix, depth)),
      ...Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => [
        this.field(prefix + key, inner, schema.required?.includes(key)),
        ...this.fieldsOf(inner, `${prefix}${key}.`, depth + 1),
      ]),
    ];
  }

  private typeOf(given: Schema): string {
    const schema = this.resolve(given);
    const choices = schema.oneOf ?? schema.anyOf;
    if (choices) return choices.map((each) => this.typeOf(each)).join(" or ");
    const list = `list of ${schema.items ? this.typeOf(schema.items) : "anything"}`;
    return [schema.type ?? "object"]
      .flat()
      .map((type) => (type === "array" ? list : type))
      .join(" or ");
  }
}
