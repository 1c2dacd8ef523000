"use strict";

const LEAST_SCALE = 1 / 64;
const MOST_SCALE = 128;

const probe = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

// A canvas multiplies colours by alpha, so only an opaque pixel's colour reads back exactly.
function describePixel(image, x, y) {
  if (x >= image.naturalWidth || y >= image.naturalHeight) return "outside";
  if (!image.src.startsWith("data:")) return "?"; // Browsers refuse to read other local files.
  probe.clearRect(0, 0, 1, 1);
  probe.drawImage(image, x, y, 1, 1, 0, 0, 1, 1);
  const [red, green, blue, alpha] = probe.getImageData(0, 0, 1, 1).data;
  return alpha === 255 ? `${red} ${green} ${blue}` : `alpha ${alpha}`;
}

// All of a failure's pictures share one view, so that they move and zoom together.
class Viewer {
  constructor(root) {
    this.root = root;
    this.stage = root.querySelector(".stage");
    this.range = root.querySelector("input");
    this.images = [...root.querySelectorAll("img")];
    this.width = Math.max(1, ...this.images.map((image) => image.naturalWidth));
    this.height = Math.max(1, ...this.images.map((image) => image.naturalHeight));
    this.listen();
    this.setMode(this.images.length > 1 ? "slider" : "side");
    this.fit();
    new ResizeObserver(() => this.draw()).observe(this.stage);
  }

  listen() {
    const zooms = {
      in: () => this.zoom(2),
      out: () => this.zoom(1 / 2),
      one: () => this.zoom(1 / this.scale),
      fit: () => this.fit(),
    };
    for (const button of this.root.querySelectorAll("button")) {
      button.onclick = zooms[button.dataset.zoom] ?? (() => this.setMode(button.dataset.mode));
    }
    this.range.oninput = () => this.draw();
    this.onDrag(this.root.querySelector(".divider"), (event) => {
      const box = this.stage.getBoundingClientRect();
      this.range.value = (100 * (event.clientX - box.left)) / box.width;
    });
    for (const figure of this.root.querySelectorAll("figure")) {
      this.onDrag(figure, (event, right, down) => {
        this.centre = { x: this.centre.x - right / this.scale, y: this.centre.y - down / this.scale };
      });
      figure.addEventListener("pointermove", (event) => this.showPixel(this.pointAt(event)));
      figure.ondblclick = (event) => this.zoom(2, this.pointAt(event));
      figure.onwheel = (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.zoom(2 ** (-event.deltaY / 200), this.pointAt(event));
      };
    }
  }

  onDrag(element, move) {
    let last;
    element.onpointerdown = (event) => {
      element.setPointerCapture(event.pointerId);
      last = event;
    };
    element.onpointermove = (event) => {
      if (!element.hasPointerCapture(event.pointerId)) return;
      move(event, event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
      this.draw();
    };
  }

  // The place under the pointer, in the picture's pixels.
  pointAt(event) {
    const box = event.currentTarget.querySelector("img").getBoundingClientRect();
    return { x: (event.clientX - box.left) / this.scale, y: (event.clientY - box.top) / this.scale };
  }

  showPixel(point) {
    const [x, y] = [Math.floor(point.x), Math.floor(point.y)];
    const inside = x >= 0 && y >= 0 && x < this.width && y < this.height;
    const shown = inside ? this.images.filter((image) => image.alt !== "diff") : [];
    const values = shown.map((image) => `${image.alt}: ${describePixel(image, x, y)}`);
    this.root.querySelector(".pixel").textContent = inside ? [`x=${x}, y=${y}`, ...values].join("   ") : "";
  }

  setMode(mode) {
    this.root.dataset.mode = mode;
    for (const button of this.root.querySelectorAll(".modes button")) {
      button.setAttribute("aria-pressed", button.dataset.mode === mode);
    }
    if (this.centre) this.draw();
  }

  fit() {
    this.fitted = true;
    this.centre = { x: this.width / 2, y: this.height / 2 };
    this.draw();
  }

  zoom(factor, fixed = this.centre) {
    const scale = Math.min(MOST_SCALE, Math.max(LEAST_SCALE, this.scale * factor));
    const toward = (axis) => fixed[axis] + ((this.centre[axis] - fixed[axis]) * this.scale) / scale;
    this.centre = { x: toward("x"), y: toward("y") };
    this.scale = scale;
    this.fitted = false;
    this.draw();
  }

  draw() {
    const pane = [...this.root.querySelectorAll("figure")].find((figure) => figure.clientWidth);
    if (!pane) return;
    if (this.fitted) {
      const most = Math.min(pane.clientWidth / this.width, pane.clientHeight / this.height, MOST_SCALE);
      this.scale = most > 2 ? Math.floor(most) : most;
    }
    const left = Math.round(pane.clientWidth / 2 - this.centre.x * this.scale);
    const top = Math.round(pane.clientHeight / 2 - this.centre.y * this.scale);
    this.root.style.setProperty("--view", `translate(${left}px, ${top}px) scale(${this.scale})`);
    this.root.style.setProperty("--smoothing", this.scale < 1 ? "auto" : "pixelated");
    this.root.style.setProperty("--split", `${this.range.value}%`);
    this.root.querySelector(".scale").textContent = `${Math.round(100 * this.scale)}%`;
  }
}

addEventListener("load", () => {
  document.body.classList.add("live");
  for (const root of document.querySelectorAll(".viewer")) new Viewer(root);
  document.getElementById("filter").oninput = (event) => {
    const wanted = event.target.value.toLowerCase();
    for (const section of document.querySelectorAll("section")) {
      section.hidden = !section.querySelector("h2").textContent.toLowerCase().includes(wanted);
    }
  };
});
