// `npm start`. The demo is imported late, because what it imports may not be installed yet.
import { prepare } from './prepare.js';

prepare();
await import('./demo/main.js');
