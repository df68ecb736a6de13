// This module is the first to run, so that the handshake goes on while the rest of the page starts up.

function newSocket(): WebSocket {
  const url = new URL('ws', location.href);
  url.protocol = url.protocol.replace('http', 'ws');
  return new WebSocket(url);
}

const unused = [newSocket()];

/** To the server that sent this page. It may be open already. */
export function openSocket(): WebSocket {
  const socket = unused.pop();
  return socket && socket.readyState <= WebSocket.OPEN ? socket : newSocket();
}
