module.exports = () => void globalThis.stopInfra?.();
