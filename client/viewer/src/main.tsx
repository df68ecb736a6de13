import { render } from 'preact';
import './style.css';

render(<h1>rankscope</h1>, document.body);
