- role: system
  content: file://cases/owls.txt
- role: user
  content: 'YAML {{topic}}'
