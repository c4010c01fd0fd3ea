// The build puts the text of the theme's search worker above this, as `searchWorker`.
window.Worker = class extends Worker {
  constructor() {
    super(URL.createObjectURL(new Blob([searchWorker], { type: "text/javascript" })));
  }
};
