import type { Box } from '../../base/geometry';

/** An image that is filled line by line, which is far quicker than a rectangle for each cell. */
export class Raster {
  readonly #element = document.createElement('canvas');
  #image = new ImageData(1, 1);
  #pixels = new Uint32Array(this.#image.data.buffer);
  #top = 0;

  /** Starts a transparent image of the lines [top, bottom), and returns its pixels. */
  clear(width: number, top: number, bottom: number): Uint32Array {
    const height = bottom - top;
    this.#top = top;
    if (width === this.#image.width && height === this.#image.height) return this.#pixels.fill(0);
    [this.#element.width, this.#element.height] = [width, height];
    this.#image = new ImageData(width, height);
    return (this.#pixels = new Uint32Array(this.#image.data.buffer));
  }

  /** Has `fill` paint one line, and repeats it. The band may reach beyond the image. */
  paintBand(top: number, height: number, fill: (line: Uint32Array) => void): void {
    const { width } = this.#image;
    const [first, end] = [
      Math.max(top - this.#top, 0),
      Math.min(top - this.#top + height, this.#image.height),
    ];
    if (first >= end) return;
    const line = this.#pixels.subarray(first * width, (first + 1) * width);
    fill(line);
    for (let y = first + 1; y < end; y++) this.#pixels.set(line, y * width);
  }

  /** Line 0 goes to the top of `box`, and the image is stretched to its width. */
  draw(canvas: CanvasRenderingContext2D, box: Box): void {
    this.#element.getContext('2d')?.putImageData(this.#image, 0, 0);
    canvas.drawImage(this.#element, box.left, box.top + this.#top, box.width, this.#image.height);
  }
}

/** An image of `pixels`, which hold one line after the other. */
export function imageOf(
  pixels: Uint32Array<ArrayBuffer>,
  width: number,
  isOpaque = false,
): HTMLCanvasElement {
  const height = pixels.length / width;
  const image = Object.assign(document.createElement('canvas'), { width, height });
  const bytes = new Uint8ClampedArray(pixels.buffer, 0, pixels.byteLength);
  image.getContext('2d', { alpha: !isOpaque })?.putImageData(new ImageData(bytes, width), 0, 0);
  return image;
}
