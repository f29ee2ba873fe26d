// Run the chip in real time behind a socket. Connecting resets it, as opening a Nano's port does.
const net = require("net");
const { CLOCK, RESET } = require("./chip");

const SLICE = CLOCK / 500;
// How an uploader greets the bootloader, and takes its leave.
const [SYNC, LEAVE] = [Buffer.from("0 "), Buffer.from("Q ")];

function serve(chip) {
  let client = null;
  let output = [];
  let early = null; // bytes that came before the bootloader was ready; its UART keeps two
  let uploading = false;
  let lastTraffic = 0;
  let wall = performance.now();

  chip.onByte = (byte) => {
    output.push(byte);
    lastTraffic = chip.now;
  };
  chip.onUartPoll = () => {
    const waiting = early;
    early = null;
    if (waiting) chip.receive(waiting);
  };
  chip.reset(RESET.power);

  function pressReset() {
    early = chip.bootStart ? [] : null;
    output = [];
    chip.input = [];
    chip.microphone.rewind = true;
    chip.reset(RESET.pin);
  }

  function accept(socket) {
    if (client || socket.destroyed) return void socket.destroy(); // a port has one user at a time
    client = socket;
    pressReset();
    socket.on("data", (data) => {
      if (chip.bootStart && data.equals(SYNC)) {
        if (!chip.inBootloader) pressReset(); // behind a pseudo-terminal there is no new connection
        uploading = true;
      }
      if (data.equals(LEAVE)) uploading = false;
      lastTraffic = chip.now;
      chip.microphone.rewind = true; // so that a listener does not begin in the middle of a word
      if (early) early = [...early, ...data].slice(-2);
      else chip.receive(data);
    });
    socket.on("close", () => ([client, uploading] = [null, false]));
  }

  const server = net.createServer({ noDelay: true }, (socket) => {
    socket.on("error", () => {});
    if (client) setTimeout(accept, 100, socket); // the last user may be just leaving
    else accept(socket);
  });
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));

  function advance() {
    chip.run(chip.now + SLICE);
    if (output.length) client?.write(Buffer.from(output));
    output = [];
    // An uploader that a busy computer holds up must not find that the bootloader has timed out.
    const patient = uploading && !early && chip.inBootloader && chip.now - lastTraffic > 5 * SLICE;
    const now = performance.now();
    wall = Math.max(wall, now - 50) + (SLICE / CLOCK) * (patient ? 20_000 : 1000);
    if (wall > now) setTimeout(advance, wall - now);
    else setImmediate(advance);
  }
  advance();
  process.stdin.on("end", () => process.exit()).resume(); // never outlive the parent
}

module.exports = { serve };
