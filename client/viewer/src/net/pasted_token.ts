const IN_ADDRESS = /[#&](token=[^\s&"'`‘’“”<>]*)/;
/** Also a line of the connection file. */
const QUOTED = /^(?:"token"\s*:\s*)?["'`‘“<](.*)["'`’”>],?$/;

/**
 * What the token may be, likeliest first. People paste the token or the whole address, and often with the quotes
 * of the connection file. But a token of their own choice may have quotes too.
 */
export function tokensIn(pasted: string): string[] {
  const text = pasted.trim();
  const inAddress = new URLSearchParams(IN_ADDRESS.exec(text)?.[1]).get('token');
  return [...new Set([inAddress ?? QUOTED.exec(text)?.[1] ?? text, text])];
}
