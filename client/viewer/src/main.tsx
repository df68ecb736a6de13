import './net/socket';
import { render } from 'preact';
import { takeTokenFromAddress } from './net/token';
import { addressOf } from './state/address';
import { App } from './state/app';
import { followAddress } from './state/history';
import { followLastView } from './state/last_view';
import { followPreview } from './state/preview';
import './style/index.css';
import { Shell } from './ui/shell';

const app = new App();
const arrival = takeTokenFromAddress();
app.session.offer(arrival ? [arrival.token] : []);
// This must see a new address before the view does.
addEventListener('popstate', () => {
  const pasted = takeTokenFromAddress(addressOf(app.view.value));
  if (pasted) app.session.offer([pasted.token]);
});
followAddress(app.view);
followPreview(app);
followLastView(app, arrival?.isBare ?? false);
// A clicked button must not keep the focus, or Enter would press it again instead of stepping through matches.
addEventListener('click', ({ target, detail }) => {
  if (detail > 0 && target instanceof Element) target.closest('button')?.blur();
});
render(<Shell app={app} />, document.body);
