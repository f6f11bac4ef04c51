/** A stretch of a project file. Lines and columns count from 1, and the end is one past the last character. */
export interface Span {
  /** Relative to the project, with forward slashes. */
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export function fileAndLine(at: Span): string {
  return `${at.file}:${at.line}`;
}
