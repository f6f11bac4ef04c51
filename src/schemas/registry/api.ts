// What eventfold needs of a schema registry, in the words of Confluent's API.
import type { CompatibilityLevel } from '../../model/plan.ts';
import type { SchemaId } from './ids.ts';

export interface SubjectVersion {
  subject: string;
  version: number;
}

export interface RegisteredSchema {
  schema: string;
  /** AVRO, JSON or PROTOBUF. */
  schemaType: string;
  /** `name` is an Avro full name, a Protobuf import path or a JSON `$ref`. */
  references: (SubjectVersion & { name: string })[];
  ruleSet?: { encodingRules?: unknown[] };
}

export type VersionedSchema = RegisteredSchema & SubjectVersion & { id?: number };

export type NewSchema = Pick<RegisteredSchema, 'schema'> & Partial<RegisteredSchema>;

/** Each method returns undefined only when the registry does not have what was asked for. */
export interface RegistryClient {
  byId(id: SchemaId): Promise<RegisteredSchema | undefined>;
  /** Version -1 is the latest. Any other is found even if soft-deleted, since references and messages outlive that. */
  byVersion(subject: string, version: number): Promise<VersionedSchema | undefined>;
  subjects(): Promise<string[]>;
  /** The subject's version numbers, oldest first. */
  versions(subject: string): Promise<number[] | undefined>;
  /** Finds the version of the subject that is exactly this schema. */
  lookUp(subject: string, schema: NewSchema): Promise<VersionedSchema | undefined>;
  /** Returns the schema's id. Throws RegistryRefusal if the schema is incompatible or invalid. */
  register(subject: string, schema: NewSchema): Promise<number>;
  /**
   * Whether the subject would accept the schema. Undefined if there is no such subject, which the registry itself
   * would report as compatible.
   */
  compatibility(
    subject: string,
    schema: NewSchema,
  ): Promise<{ isCompatible: boolean; messages: string[] } | undefined>;
  /** The subject's own level, or else the registry's. */
  level(subject: string): Promise<CompatibilityLevel | undefined>;
  /** Whether the subject has a level of its own. */
  hasOwnLevel(subject: string): Promise<boolean>;
  /** With no level, the subject follows the registry's again. */
  setLevel(subject: string, level: CompatibilityLevel | undefined): Promise<void>;
}
