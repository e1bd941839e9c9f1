<?xml version="1.0"?>
<site name="North field">
<plot number="1"><tenant>A &amp; B</tenant><note>Hens are <b>not</b> <del>ever</del> allowed.</note></plot>
<plot number="2"/>
</site>
