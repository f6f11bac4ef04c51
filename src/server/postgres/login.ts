// Logs a client in by SCRAM-SHA-256 (RFC 5802 and 7677), with one of the server's tokens as the password.
import { createHash, createHmac, pbkdf2Sync, randomBytes, timingSafeEqual } from 'node:crypto';
import type { AccessOptions } from '../access.ts';
import { FatalError } from './errors.ts';
import { BrokenStream, int32, message, type Fields, type Wire } from './wire.ts';

export const MAX_LOGIN_BYTES = 10_000;
const MECHANISM = 'SCRAM-SHA-256';
const ITERATIONS = 4096;
const [OK, SASL, SASL_CONTINUE, SASL_FINAL] = [0, 10, 11, 12].map(int32) as [Buffer, Buffer, Buffer, Buffer];

const hmac = (key: Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();
const sha256 = (bytes: Buffer): Buffer => createHash('sha256').update(bytes).digest();

/** Gives the function that logs a client in, and tells whether it is a reader. Any user's name is accepted. */
export function authenticator({ token, readerToken }: AccessOptions): (wire: Wire) => Promise<boolean> {
  // The tokens share a salt, since it is sent before the client shows which one it has.
  const salt = randomBytes(16);
  const verifiers = [token, readerToken].flatMap((password) => {
    if (password === undefined) return [];
    const salted = pbkdf2Sync(password, salt, ITERATIONS, 32, 'sha256');
    return {
      storedKey: sha256(hmac(salted, 'Client Key')),
      serverKey: hmac(salted, 'Server Key'),
      isReader: password === readerToken,
    };
  });

  async function ask(wire: Wire, question: Buffer): Promise<Fields> {
    await wire.send(question);
    await wire.flush();
    const { type, fields } = await wire.read(MAX_LOGIN_BYTES);
    if (type !== 'p') throw new BrokenStream('a password was expected');
    return fields;
  }

  async function prove(wire: Wire): Promise<boolean> {
    const initial = await ask(wire, message('R', SASL, MECHANISM, ''));
    const isScram = initial.string() === MECHANISM;
    const [, header, clientFirst, clientNonce] =
      /^([ny],,)(n=[^,]*,r=([^,]+).*)$/.exec(String(initial.value())) ?? [];
    if (!isScram || header === undefined)
      throw new BrokenStream(`only ${MECHANISM} is offered, with no channel binding`);
    const nonce = clientNonce + randomBytes(18).toString('base64');
    const serverFirst = `r=${nonce},s=${salt.toString('base64')},i=${ITERATIONS}`;
    const final = await ask(wire, message('R', SASL_CONTINUE, Buffer.from(serverFirst)));
    const [clientFinal, proof = ''] = final.bytes().toString().split(',p=');
    const signed = `${clientFirst},${serverFirst},${clientFinal}`;
    const given = Buffer.from(proof, 'base64');
    const verifier = verifiers.find(({ storedKey }) => {
      const clientKey = Buffer.from(hmac(storedKey, signed).map((byte, at) => byte ^ (given[at] ?? 0)));
      return timingSafeEqual(sha256(clientKey), storedKey);
    });
    if (!verifier || clientFinal !== `c=${btoa(header)},r=${nonce}`)
      throw new FatalError('28P01', 'the password is wrong', "it is the server's --token or --reader-token");
    await wire.send(
      message('R', SASL_FINAL, Buffer.from(`v=${hmac(verifier.serverKey, signed).toString('base64')}`)),
    );
    return verifier.isReader;
  }

  return async (wire) => {
    const isReader = verifiers.length > 0 && (await prove(wire));
    await wire.send(message('R', OK));
    return isReader;
  };
}
