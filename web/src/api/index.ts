export * from "./client";
export * from "./events";
export * from "./resource";
export * from "./session";
