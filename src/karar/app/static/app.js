import "./forms.js";
import "./charts.js";
import "./copying.js";
