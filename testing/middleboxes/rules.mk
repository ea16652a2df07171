# Runs mcpdual behind Debian's nginx and tinyproxy. They are unpacked, not installed: that needs no root, and starts no service.
MIDDLEBOXES := $(BUILD)/middleboxes
MIDDLEBOXES_APT := apt-get -qq -o Dir::State::Lists=$(MIDDLEBOXES)/lists -o Dir::Cache=$(MIDDLEBOXES)/cache

.PHONY: interop-middleboxes
interop: interop-middleboxes

interop-middleboxes: $(MIDDLEBOXES)/.ready
	PATH="$(MIDDLEBOXES)/usr/sbin:$(MIDDLEBOXES)/usr/bin:$$PATH" cargo test --locked --quiet -p mcpdual-middleboxes

$(MIDDLEBOXES)/.ready:
	rm -rf $(@D)
	mkdir -p $(@D)/lists/partial $(@D)/cache
	$(MIDDLEBOXES_APT) update
	cd $(@D) && $(MIDDLEBOXES_APT) download nginx tinyproxy-bin
	for package in $(@D)/*.deb; do dpkg-deb --extract "$$package" $(@D) || exit; done
	rm -rf $(@D)/lists $(@D)/cache $(@D)/*.deb
	touch $@
