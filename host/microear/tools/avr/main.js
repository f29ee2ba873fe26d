// Usage: node main.js JOB.json. simulator.py writes the job.
const fs = require("fs");
const { Microphone } = require("./adc");
const { runBatch } = require("./batch");
const { Chip } = require("./chip");
const { serve } = require("./serve");

const job = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const samples = new Uint16Array(Uint8Array.from(Buffer.from(job.samples, "base64")).buffer);
const chip = new Chip(new Microphone(samples, job.microphone));
if (job.program) chip.load(job.program);
if (job.bootloader) chip.bootStart = chip.load(job.bootloader) / 2;
chip.eeprom.memory.set(Buffer.from(job.eeprom, "base64"));

if (job.serve) serve(chip);
else console.log(JSON.stringify(runBatch(chip, job)));
