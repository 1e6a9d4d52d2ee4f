import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/ui.css";
import "./styles/frame.css";
import "./styles/cluster.css";
import { render } from "preact";
import { Portal } from "./frame/frame";

render(<Portal />, document.getElementById("portal") as HTMLElement);
