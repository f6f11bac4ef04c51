// What a function's definition needs to write its Java, and what the Flink generator needs beside the plan.
import type { Expr } from './expr.ts';
import type { BareSchemas } from './plan.ts';
import type { SqlType } from './types.ts';

/** One call of a function or an operator, with the means to write its Java. */
export interface JavaCall {
  args: Expr[];
  type: SqlType;
  /** The Java class of the result. */
  resultClass: string;
  /** A string literal that names the file and line, for a method that can fail. */
  at: string;
  /** A Java expression for any text. */
  quote(text: string): string;
  /** The name of a constant that is computed once. `hint` is in capitals. */
  once(hint: string, javaClass: string, code: string): string;
  /** A variable of the result's class, to assign to. */
  temporary(): string;
  /** Gives `first` unless it is null, else `otherwise`. Both are of the result's class. */
  orElse(first: string, otherwise: string): string;
  /** The name of a constant that describes the type to Java, as a `Type`. */
  typeConstant(type: SqlType): string;
}

/**
 * Writes Java that needs no brackets around it and names each argument once. Unless the signature takes NULLs, the
 * Java never sees one. A value that is not NULL may be a primitive or its box.
 */
export type JavaCode = (call: JavaCall, ...args: string[]) => string;

/** Java that calls a static method of src/flink/java/eventfold/sql with the arguments. */
export function javaCalls(method: string): JavaCode {
  return (_, ...args) => `${method}(${args.join(', ')})`;
}

/** The same, for a method that can fail, and so takes the file and line last. */
export function javaTries(method: string): JavaCode {
  return ({ at }, ...args) => `${method}(${[...args, at].join(', ')})`;
}

export interface JavaFunction {
  /** Undefined for a function that Flink does not have. */
  code: JavaCode | undefined;
  takesNull: boolean;
  /** Why the Java would give another result for these arguments, if it would. */
  refusal: { message: string; help?: string; arg?: Expr } | undefined;
}

/** What the compiler and the schema readers know, and a plan cannot hold as data. */
export interface FlinkInputs {
  functionOf(call: Expr & { op: 'call' }): JavaFunction;
  /** Whether a cast between plain values, or to JSON, leaves the value as it is, converts it, or can fail. */
  castOf(from: SqlType, to: SqlType, assigned: boolean): 'unchanged' | 'converts' | 'fails';
  /** Each schema with all that it refers to, as JSON for BareWriters.java. */
  standaloneSchemas(bare: BareSchemas): object;
  /** The versions that have each fingerprint, in the same form. */
  fingerprints(avro: BareSchemas): object;
  /** The .proto files that a schema may import with no reference. */
  builtInProtos(): string[];
}
