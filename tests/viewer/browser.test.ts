// One program for all tests in the browser, so that they share it and their servers.
import './browser/analyses';
import './browser/coming_back';
import './browser/details';
import './browser/few_tracks';
import './browser/gpu';
import './browser/jumps';
import './browser/keyboard';
import './browser/links';
import './browser/navigation';
import './browser/overlays';
import './browser/panels';
import './browser/picture';
import './browser/profiles';
import './browser/search';
import './browser/small_trace';
import './browser/sql';
import './browser/states';
