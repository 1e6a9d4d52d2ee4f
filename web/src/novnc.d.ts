// The published types are filed under the path that older releases had.
declare module "@novnc/novnc" {
  export { default } from "@novnc/novnc/lib/rfb";
}
