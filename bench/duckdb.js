export const OFFLINE = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' };
