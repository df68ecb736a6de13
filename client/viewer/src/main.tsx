import './net/socket';
import { render } from 'preact';
import { findToken, takeTokenFromAddress } from './net/token';
import { App } from './state/app';
import { followAddress } from './state/history';
import './style/index.css';
import { Shell } from './ui/shell';

const app = new App();
findToken((token) => app.session.connect(token));
followAddress(app.view);
addEventListener('hashchange', () => {
  const token = takeTokenFromAddress();
  if (token !== undefined) app.session.connect(token);
});
// A clicked button must not keep the focus, or Enter would press it again instead of stepping through matches.
addEventListener('click', ({ target, detail }) => {
  if (detail > 0 && target instanceof Element) target.closest('button')?.blur();
});
render(<Shell app={app} />, document.body);
