// Pans and zooms the chart by keyboard, wheel and pointer, and shows its tooltips.

const DRAG_PIXELS = 4;

export function enablePanZoom(plot, chart) {
  let waiting = false;
  const schedulePlace = () => {
    chart.tip.hidden = true;
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      chart.place();
    });
  };
  handleKeys(plot, chart);
  handleWheel(plot, chart, schedulePlace);
  handleDrag(plot, chart, schedulePlace);
  showTooltips(plot, chart.tip);
}

function handleKeys(plot, { scale, place, rows }) {
  const focus = (mark) => {
    if (!mark) return;
    scale.include(mark.extent);
    place();
    mark.element.focus();
  };
  plot.addEventListener("focusin", ({ target }) => {
    if (!target.matches(".mark")) return;
    plot.querySelector(".mark[tabindex='0']")?.setAttribute("tabindex", -1);
    target.tabIndex = 0;
  });
  plot.addEventListener("keydown", (event) => {
    const row = rows().findIndex((marks) => marks.some((mark) => mark.element === event.target));
    if (row < 0 || event.ctrlKey || event.metaKey || event.altKey) return;
    const marks = rows()[row];
    const at = marks.findIndex((mark) => mark.element === event.target);
    const day = marks[at].extent.last;
    const nearest = (others = []) =>
      others.toSorted((a, b) => Math.abs(a.extent.last - day) - Math.abs(b.extent.last - day))[0];
    const zoom = (factor) => {
      scale.zoom(factor, Math.min(Math.max((day - scale.from) / scale.span, 0.05), 0.95));
      return marks[at];
    };
    // Going up or down leaves the period as it is, if the row has a mark to stand on.
    const step = (others = []) =>
      (nearest(others.filter((mark) => !mark.element.hidden)) ?? nearest(others))?.element.focus();
    const action = {
      ArrowLeft: () => focus(marks[at - 1] ?? marks[at]),
      ArrowRight: () => focus(marks[at + 1] ?? marks[at]),
      Home: () => focus(marks[0]),
      End: () => focus(marks.at(-1)),
      ArrowUp: () => step(rows()[row - 1]),
      ArrowDown: () => step(rows()[row + 1]),
      "+": () => focus(zoom(0.5)),
      "=": () => focus(zoom(0.5)),
      "-": () => focus(zoom(2)),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}

// The plain wheel is left to scroll the page. A pinch arrives as the wheel with Ctrl.
function handleWheel(plot, { axis, scale }, schedulePlace) {
  const onWheel = (event) => {
    const { left, width } = axis.getBoundingClientRect();
    if (event.ctrlKey || event.metaKey) {
      scale.zoom(
        Math.exp(Math.min(Math.max(event.deltaY, -40), 40) / 100),
        Math.max((event.clientX - left) / width, 0),
      );
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) scale.pan(event.deltaX / width);
    else return;
    event.preventDefault();
    schedulePlace();
  };
  plot.addEventListener("wheel", onWheel, { passive: false });
}

function handleDrag(plot, { axis, scale }, schedulePlace) {
  let last = null;
  plot.addEventListener("pointerdown", (event) => {
    last = event.button === 0 && event.target.closest(".track") ? event.clientX : null;
  });
  plot.addEventListener("pointermove", (event) => {
    if (last === null || !event.buttons) return;
    if (!plot.hasPointerCapture(event.pointerId) && Math.abs(event.clientX - last) < DRAG_PIXELS) return;
    // Once captured, the pointer's release clicks no mark.
    plot.setPointerCapture(event.pointerId);
    scale.pan((last - event.clientX) / axis.clientWidth);
    last = event.clientX;
    schedulePlace();
  });
  for (const name of ["pointerup", "pointercancel"]) plot.addEventListener(name, () => (last = null));
}

function showTooltips(plot, tip) {
  const show = ({ target }) => {
    const mark = target.closest(".mark");
    tip.hidden = !mark;
    if (!mark) return;
    tip.textContent = mark.getAttribute("aria-label");
    const [box, track, frame] = [mark, mark.parentElement, plot].map((element) => element.getBoundingClientRect());
    const left = Math.min(Math.max(box.left, track.left) - frame.left, frame.width - tip.offsetWidth);
    tip.style.cssText = `left:${Math.max(left, 0)}px;top:${box.top - frame.top - tip.offsetHeight - 2}px`;
  };
  for (const name of ["pointerover", "focusin"]) plot.addEventListener(name, show);
  for (const name of ["pointerleave", "focusout"]) plot.addEventListener(name, () => (tip.hidden = true));
}
