// One program for all unit tests, since starting Node.js takes longer than they do.
import './logic/address';
import './logic/connection';
import './logic/contexts';
import './logic/flames';
import './logic/layout';
import './logic/preview';
import './logic/replies';
import './logic/text';
import './logic/tiles';
import './logic/time';
import './logic/tokens';
