# shellcheck shell=sh
node -e 'for (const file of process.argv.slice(1)) try {
  const { name, version } = JSON.parse(fs.readFileSync(file));
  console.log(name, version);
} catch {}' node_modules/*/package.json node_modules/@*/*/package.json
