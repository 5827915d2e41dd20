title: pytest
harness:
  requires: {programs: [pytest], hint: Install it with pip install pytest.}
  options: {path: "", select: ""}
  named_by: path
  command: [pytest, -q, --junitxml, "{out}/report.xml", [-k, "{select}"], ["{path}"]]
  env: {BENCHSITE_MODEL: "{model}", OPENAI_BASE_URL: "{base_url}", OPENAI_API_KEY: "{api_key}"}
  exit_codes: [0, 1]
  result: "{out}/report.xml"
  read: junit
