{#
  The Atom feed of regressions and improvements.

  Variables:
    site_id     a lasting identifier of the site
    site_title  the `title` in benchsite.yaml
    home_url    the link to the overview
    feed_url    the link to this feed
    updated     the time of the newest commit that added runs
    entries     newest first, each with `run_id`, `title`, `updated`, `verdict`, `url` and `summary`
#}
<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:benchsite:site:{{ site_id }}</id>
  <title>{{ site_title }}: regressions and improvements</title>
  <updated>{{ updated }}</updated>
  <author><name>{{ site_title }}</name></author>
  <link href="{{ home_url }}"/>
  <link rel="self" href="{{ feed_url }}"/>
  {% for entry in entries %}
  <entry>
    <id>urn:benchsite:run:{{ entry.run_id }}</id>
    <title>{{ entry.title }}</title>
    <updated>{{ entry.updated }}</updated>
    <category term="{{ entry.verdict }}"/>
    <link href="{{ entry.url }}"/>
    <summary>{{ entry.summary }}</summary>
  </entry>
  {% endfor %}
</feed>
